package io.ps4j.server.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.PsServiceGrpc;
import io.ps4j.server.PsServer;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * What a caller in another language has: the generated stub, Paddle's six fields, and Paddle's
 * command numbers and byte layouts. It uses none of the project's codecs, on purpose.
 */
final class PlainStub implements AutoCloseable {
  static final int PULL_DENSE = 0;
  static final int PUSH_DENSE = 1;
  static final int PULL_SPARSE = 2;
  static final int PUSH_SPARSE = 3;
  static final int CLEAR_ONE = 9;
  static final int CLEAR_ALL = 10;
  static final int PUSH_DENSE_PARAM = 11;
  static final int STOP_SERVER = 12;
  static final int TABLE_STAT = 20;
  static final int PUSH_SPARSE_PARAM = 26;
  static final int NO_TABLE = 0xffffffff;

  final ManagedChannel channel;

  PlainStub(PsServer server) {
    channel = channelTo(server.port());
  }

  static ManagedChannel channelTo(int port) {
    return NettyChannelBuilder.forAddress(
            new InetSocketAddress("127.0.0.1", port), InsecureChannelCredentials.create())
        .build();
  }

  PsResponseMessage call(PsRequestMessage.Builder request) {
    return PsServiceGrpc.newBlockingStub(channel)
        .withDeadlineAfter(Fixtures.LONG_WAIT)
        .service(request.build());
  }

  PsResponseMessage succeed(PsRequestMessage.Builder request) {
    PsResponseMessage reply = call(request);
    assertThat(reply.getErrCode()).as(reply.getErrMsg()).isZero();
    return reply;
  }

  /** Returns the error's message. */
  String refuse(PsRequestMessage.Builder request) {
    PsResponseMessage reply = call(request);
    assertThat(reply.getErrCode()).isEqualTo(-1);
    return reply.getErrMsg();
  }

  float[] read(PsRequestMessage.Builder request) {
    return floatsIn(succeed(request).getAttachment());
  }

  long rows(int table) {
    ByteString counts = succeed(command(TABLE_STAT, table)).getData();
    assertThat(counts.size()).isEqualTo(2 * Long.BYTES);
    return littleEndian(counts).getLong();
  }

  static PsRequestMessage.Builder command(int command, int table) {
    return PsRequestMessage.newBuilder().setCmdId(command).setTableId(table).setClientId(0);
  }

  static PsRequestMessage.Builder pullDense(int table, int count) {
    return command(PULL_DENSE, table).addParams(u32(count));
  }

  static PsRequestMessage.Builder pushDense(int table, float[] gradients) {
    return command(PUSH_DENSE, table).setData(u32(gradients.length).concat(f32(gradients)));
  }

  static PsRequestMessage.Builder setDense(int table, float[] values) {
    return command(PUSH_DENSE_PARAM, table).setAttachment(u32(values.length).concat(f32(values)));
  }

  static PsRequestMessage.Builder pullSparse(int table, long... keys) {
    return command(PULL_SPARSE, table).addParams(u32(keys.length)).setAttachment(u64(keys));
  }

  static PsRequestMessage.Builder pushSparse(int table, long[] keys, float[] rows) {
    return command(PUSH_SPARSE, table)
        .addParams(u32(keys.length))
        .setData(u64(keys).concat(f32(rows)));
  }

  static PsRequestMessage.Builder setSparse(int table, long[] keys, float[] rows) {
    return pushSparse(table, keys, rows).setCmdId(PUSH_SPARSE_PARAM);
  }

  static ByteString u32(int value) {
    return ByteString.copyFrom(allocate(Integer.BYTES).putInt(value).array());
  }

  static ByteString u64(long... values) {
    ByteBuffer bytes = allocate(values.length * Long.BYTES);
    bytes.asLongBuffer().put(values);
    return ByteString.copyFrom(bytes);
  }

  static ByteString f32(float... values) {
    ByteBuffer bytes = allocate(values.length * Float.BYTES);
    bytes.asFloatBuffer().put(values);
    return ByteString.copyFrom(bytes);
  }

  static float[] floatsIn(ByteString bytes) {
    assertThat(bytes.size() % Float.BYTES).isZero();
    float[] values = new float[bytes.size() / Float.BYTES];
    littleEndian(bytes).asFloatBuffer().get(values);
    return values;
  }

  static ByteBuffer littleEndian(ByteString bytes) {
    return ByteBuffer.wrap(bytes.toByteArray()).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  @Override
  public void close() {
    channel.shutdownNow();
  }
}
