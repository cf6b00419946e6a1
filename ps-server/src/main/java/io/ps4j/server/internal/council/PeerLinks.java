package io.ps4j.server.internal.council;

import com.google.protobuf.ByteString;
import io.ps4j.client.Transport;
import io.ps4j.client.internal.PeerLine;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Wire;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Sends PS_COUNCIL over gRPC, also within a host, so that it takes the way that the address says.
 */
final class PeerLinks implements Links {
  private final Map<Address, PeerLine> lines = new HashMap<>();
  private final Credentials credentials;
  private boolean closed;

  PeerLinks(Credentials credentials) {
    this.credentials = credentials;
  }

  @Override
  public CompletableFuture<ByteString> call(Address server, ByteString request) {
    PeerLine line;
    synchronized (this) {
      if (closed) {
        return CompletableFuture.failedFuture(new IOException("the server is stopping"));
      }
      line =
          lines.computeIfAbsent(server, any -> new PeerLine(server, Transport.GRPC, credentials));
    }
    var message = PsRequestMessage.newBuilder().setCmdId(PsCmdID.PS_COUNCIL_VALUE);
    return line.send(message.setTableId(Wire.NO_TABLE).setData(request))
        .thenCompose(
            reply ->
                reply.getErrCode() < 0
                    ? CompletableFuture.failedFuture(new RefusedException(reply.getErrMsg()))
                    : CompletableFuture.completedFuture(reply.getData()));
  }

  @Override
  public synchronized void reset(Address server) {
    PeerLine line = lines.get(server);
    if (line != null) {
      line.reset("it does not answer");
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    lines.values().forEach(PeerLine::close);
  }
}
