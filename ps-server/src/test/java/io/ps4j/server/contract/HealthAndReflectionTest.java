package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.inThread;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.MethodDescriptorProto;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import io.ps4j.server.PsServer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Standard gRPC tools can probe a server and learn its protocol. */
class HealthAndReflectionTest {
  @AutoClose private final PsServer server = PsServer.builder().listen("127.0.0.1:0").start();
  @AutoClose private final PlainStub stub = new PlainStub(server);

  @ParameterizedTest
  @ValueSource(strings = {"", "ps4j.v1.PsService", "ps4j.v1.PsAdminService"})
  void runningServerIsHealthy(String service) {
    var request = HealthCheckRequest.newBuilder().setService(service).build();

    assertThat(HealthGrpc.newBlockingStub(stub.channel).check(request).getStatus())
        .isEqualTo(ServingStatus.SERVING);
  }

  @Test
  void watcherHearsThatTheServerIsStopping() {
    var changes =
        HealthGrpc.newBlockingStub(stub.channel).watch(HealthCheckRequest.getDefaultInstance());
    assertThat(changes.next().getStatus()).isEqualTo(ServingStatus.SERVING);

    CompletableFuture<Void> closed = inThread(server::close);

    assertThat(changes.next().getStatus()).isEqualTo(ServingStatus.NOT_SERVING);
    stub.close();
    closed.join();
  }

  @Test
  void reflectionListsTheServicesAndDescribesTheirMethods() throws Exception {
    var stream = ServerReflectionGrpc.newBlockingV2Stub(stub.channel).serverReflectionInfo();

    stream.write(ServerReflectionRequest.newBuilder().setListServices("").build());
    assertThat(stream.read().getListServicesResponse().getServiceList())
        .extracting(ServiceResponse::getName)
        .contains("ps4j.v1.PsService", "ps4j.v1.PsAdminService", "grpc.health.v1.Health");

    stream.write(
        ServerReflectionRequest.newBuilder().setFileContainingSymbol("ps4j.v1.PsService").build());
    ByteString file = stream.read().getFileDescriptorResponse().getFileDescriptorProto(0);
    assertThat(FileDescriptorProto.parseFrom(file).getService(0).getMethodList())
        .extracting(MethodDescriptorProto::getName)
        .containsExactly("service", "stream");
    stream.halfClose();
  }
}
