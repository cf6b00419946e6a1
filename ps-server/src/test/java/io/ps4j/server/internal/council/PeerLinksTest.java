package io.ps4j.server.internal.council;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.server.PsServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PeerLinksTest {
  private static final ByteString NO_MESSAGE = ByteString.copyFrom(new byte[] {-1});

  @Test
  void aServerAnswersBadMessagesAndIsReachedAgainAfterAReset(@TempDir Path directory) {
    var builder = PsServer.builder().listen("127.0.0.1:0").elastic(true).dataDirectory(directory);
    try (var links = new PeerLinks(Credentials.NONE);
        PsServer server = builder.start()) {
      Address address = Address.parse(server.address());

      assertThat(Post.parse(links.call(address, NO_MESSAGE).join()).getFailure())
          .contains("not a CouncilMessage");
      links.reset(address);
      assertThat(Post.parse(links.call(address, ByteString.EMPTY).join()).getStranger())
          .contains("--cluster " + address);
    }
  }

  @Test
  void everyCallFailsWhileNobodyListens() throws IOException {
    try (var links = new PeerLinks(Credentials.NONE);
        var deaf = new Socket()) {
      deaf.bind(new InetSocketAddress("127.0.0.1", 0));
      var address = new Address("127.0.0.1", deaf.getLocalPort());

      for (int attempt = 0; attempt < 2; attempt++) {
        assertThatThrownBy(links.call(address, NO_MESSAGE)::join)
            .hasCauseInstanceOf(IOException.class);
      }
    }
  }
}
