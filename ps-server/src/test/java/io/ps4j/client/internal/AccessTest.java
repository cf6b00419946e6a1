package io.ps4j.client.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Empty;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.stub.ClientCalls;
import io.ps4j.client.PsClient;
import io.ps4j.client.Security;
import io.ps4j.client.Security.Role;
import io.ps4j.client.internal.Way.Carrier;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Wire;
import io.ps4j.proto.v1.BundleRequest;
import io.ps4j.proto.v1.BundleResponse;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.proto.v1.RouteOffer;
import io.ps4j.proto.v1.ServerIdentity;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.secure.Pki;
import io.ps4j.table.SparseSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every row of {@link AccessTable}, on every carrier, with each kind of credentials. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@SuppressWarnings("NullAway.Init")
class AccessTest {
  private static final List<FieldDescriptor> WORK =
      JobRequest.getDescriptor().getOneofs().get(0).getFields();

  private enum Outcome {
    UNAUTHENTICATED,
    DENIED,
    LET_IN
  }

  private record Caller(String token, @Nullable Role role) {
    static List<Caller> all() {
      return Stream.concat(
              Stream.of(new Caller("", null), new Caller(Pki.WRONG_TOKEN, null)),
              Arrays.stream(Role.values()).map(role -> new Caller(Pki.token(role), role)))
          .toList();
    }

    Outcome expects(Map<String, Optional<Role>> table, String row) {
      Optional<Role> needed = Objects.requireNonNull(table.get(row), row + " has no row");
      if (needed.isEmpty() || (role != null && role.compareTo(needed.get()) >= 0)) {
        return Outcome.LET_IN;
      }
      return role == null ? Outcome.UNAUTHENTICATED : Outcome.DENIED;
    }
  }

  /** One server, and what an admin has learnt by greeting it. */
  private record Site(
      String name, LocalCluster cluster, Security trust, ManagedChannel channel, RouteOffer offer) {
    Way way(Carrier carrier, RouteOffer known, String token) throws Exception {
      return way(carrier, Address.parse(cluster.servers()), trust, known, token);
    }

    Way way(Carrier carrier, Address server, Security security, RouteOffer known, String token)
        throws Exception {
      var credentials = Credentials.ofClient(SecuritySettings.of(security));
      return new Way(carrier, channel, server, credentials, known, token);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  private Site plain;
  private Site encrypted;

  @BeforeAll
  void start(@TempDir Path directory) throws Exception {
    var pki = new Pki(directory, "pki");
    plain = site("fixed, without TLS", pki.tokens(), Security.none(), false);
    encrypted = site("elastic, with TLS", pki.server(), pki.trusting(), true);
  }

  @AfterAll
  void stop() {
    for (Site site : List.of(plain, encrypted)) {
      site.channel.shutdownNow();
      site.cluster.close();
    }
  }

  @Test
  void everyCommandJobAndMethodHasARow() throws Exception {
    assertThat(AccessTable.COMMANDS.keySet())
        .hasSameElementsAs(Arrays.stream(PsCmdID.values()).map(PsCmdID::name).toList());
    assertThat(AccessTable.JOBS.keySet())
        .hasSameElementsAs(WORK.stream().map(FieldDescriptor::getName).toList());
    assertThat(AccessTable.METHODS.keySet()).hasSameElementsAs(methodsServed());
  }

  Stream<Arguments> ways() {
    return Arrays.stream(Carrier.values())
        .flatMap(carrier -> Stream.of(plain, encrypted).map(site -> Arguments.of(carrier, site)));
  }

  @ParameterizedTest
  @MethodSource("ways")
  void everyCommandNeedsItsRole(Carrier carrier, Site site) throws Exception {
    for (Caller caller : Caller.all()) {
      try (Way way = site.way(carrier, site.offer, caller.token)) {
        for (PsCmdID command : PsCmdID.values()) {
          checkCommand(way, caller, command);
        }
        for (FieldDescriptor work : WORK) {
          Object empty = JobRequest.getDefaultInstance().getField(work);
          ByteString job = JobRequest.newBuilder().setField(work, empty).build().toByteString();
          for (boolean relay : new boolean[] {false, true}) {
            assertThat(
                    outcomeOf(way.ask(misrouted(PsCmdID.PS_RUN_JOB).setData(job).setRelay(relay))))
                .as("job %s by %s", work.getName(), caller)
                .isEqualTo(caller.expects(AccessTable.JOBS, work.getName()));
          }
        }
      }
    }
  }

  private static void checkCommand(Way way, Caller caller, PsCmdID command) throws Exception {
    Outcome expected = caller.expects(AccessTable.COMMANDS, command.name());
    String what = command + " by " + caller;
    PsRequestMessage.Builder request = misrouted(command);
    if (command == PsCmdID.PS_RUN_JOB) {
      var shrink = JobRequest.newBuilder();
      shrink.getShrinkBuilder();
      request.setData(shrink.build().toByteString());
    }
    assertThat(outcomeOf(way.ask(request))).as(what).isEqualTo(expected);
    assertThat(outcomeOf(way.ask(request.clone().setRelay(true))))
        .as("relayed " + what)
        .isEqualTo(expected);

    ByteString parts = BundleRequest.newBuilder().addParts(request).build().toByteString();
    assertThat(outcomeOf(way.ask(misrouted(PsCmdID.PS_BUNDLE).setAttachment(parts).setRelay(true))))
        .as("a relayed bundle with " + what)
        .isEqualTo(expected);
    PsResponseMessage bundle = way.ask(Request.message(PsCmdID.PS_BUNDLE).setAttachment(parts));
    if (!bundle.getErrMsg().contains("cannot be part of a bundle")) {
      PsResponseMessage part =
          bundle.getErrCode() < 0
              ? bundle
              : BundleResponse.parseFrom(bundle.getAttachment()).getParts(0);
      assertThat(outcomeOf(part)).as("a bundle with " + what).isEqualTo(expected);
    }
  }

  @Test
  void everyMethodNeedsItsRole() throws Exception {
    for (Site site : List.of(plain, encrypted)) {
      for (Caller caller : Caller.all()) {
        for (String method : AccessTable.METHODS.keySet()) {
          assertThat(call(Way.bearing(site.channel, caller.token), method))
              .as("%s by %s", method, caller)
              .isEqualTo(caller.expects(AccessTable.METHODS, method));
        }
      }
    }
  }

  @Test
  void aServerWithTlsTakesOnlyProbesInTheClear() throws Exception {
    String admin = Pki.token(Role.ADMIN);
    ManagedChannel clear = channelTo(encrypted.cluster, Security.none());
    Address server = Address.parse(encrypted.cluster.servers());
    try (Way frames =
        encrypted.way(Carrier.FRAMES, server, Security.none(), encrypted.offer, admin)) {
      for (String method : AccessTable.METHODS.keySet()) {
        assertThat(call(Way.bearing(clear, admin), method))
            .as(method)
            .isEqualTo(new Caller(admin, null).expects(AccessTable.METHODS, method));
      }
      assertThat(frames.greeting().getErrorKind()).isEqualTo(ErrorKind.UNREACHABLE);
    } finally {
      clear.shutdownNow();
    }
  }

  @Test
  void framesVerifyTheHostNameToo() {
    var unnamed = new Address("localhost", encrypted.cluster.server(0).port());
    assertThatThrownBy(
            () ->
                encrypted
                    .way(Carrier.FRAMES, unnamed, encrypted.trust, encrypted.offer, "")
                    .close())
        .isInstanceOf(SSLHandshakeException.class)
        .hasMessageContaining("localhost");
  }

  @Test
  void aFasterRouteNeedsThePassOfAGreetingBesideTheToken() throws Exception {
    RouteOffer guessed = plain.offer.toBuilder().clearPass().build();
    for (Carrier carrier : List.of(Carrier.FRAMES, Carrier.SHARED_MEMORY, Carrier.DIRECT)) {
      try (Way way = plain.way(carrier, guessed, Pki.token(Role.ADMIN))) {
        assertThat(outcomeOf(way.greeting())).isEqualTo(Outcome.UNAUTHENTICATED);
        assertThat(outcomeOf(way.ask(Request.message(PsCmdID.PS_LIST_TABLES))))
            .isEqualTo(Outcome.UNAUTHENTICATED);
      }
    }
  }

  @Test
  void onlyAnAdminFollowsOrCancelsASave(@TempDir Path directory) throws Exception {
    var save = JobRequest.newBuilder().setId(5).setWaitMillis(1000);
    save.getSaveBuilder().setDirectory(directory.toString());
    var cancel = JobRequest.newBuilder().setId(5).setCancel(true);
    try (Way admin = plain.way(Carrier.UNARY, plain.offer, Pki.token(Role.ADMIN));
        Way train = plain.way(Carrier.UNARY, plain.offer, Pki.token(Role.TRAIN))) {
      assertThat(admin.ask(job(save)).getErrMsg()).isEmpty();

      assertThat(train.ask(job(cancel)).getErrorKind()).isEqualTo(ErrorKind.DENIED);
      assertThat(train.ask(job(cancel.clone().setId(6)).setRelay(true)).getErrorKind())
          .isEqualTo(ErrorKind.DENIED);
      assertThat(admin.ask(job(cancel)).getErrMsg()).isEmpty();
      cancel.getShrinkBuilder();
      assertThat(train.ask(job(cancel)).getErrMsg()).contains("another kind has this id");
    }
  }

  private static PsRequestMessage.Builder job(JobRequest.Builder job) {
    return Request.message(PsCmdID.PS_RUN_JOB).setData(job.build().toByteString());
  }

  /** Once let in, it is refused for its epoch, and so an admin's stop does not end the test. */
  private static PsRequestMessage.Builder misrouted(PsCmdID command) {
    return Request.message(command).setTableId(Wire.NO_TABLE).setEpoch(1 << 30).addShards(0);
  }

  private static Outcome outcomeOf(PsResponseMessage reply) {
    return switch (reply.getErrorKind()) {
      case UNAUTHENTICATED -> Outcome.UNAUTHENTICATED;
      case DENIED -> Outcome.DENIED;
      case UNREACHABLE -> throw new AssertionError(reply.getErrMsg());
      default -> Outcome.LET_IN;
    };
  }

  /** Sends an empty message, and waits for the first answer. */
  private static Outcome call(Channel channel, String method) throws InterruptedException {
    var empty = ProtoUtils.marshaller(Empty.getDefaultInstance());
    var descriptor =
        MethodDescriptor.newBuilder(empty, empty)
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .setFullMethodName(method)
            .build();
    var call = ClientCalls.blockingBidiStreamingCall(channel, descriptor, CallOptions.DEFAULT);
    try {
      call.write(Empty.getDefaultInstance());
      call.halfClose();
      call.read();
      return Outcome.LET_IN;
    } catch (StatusException failure) {
      Status status = failure.getStatus();
      return switch (status.getCode()) {
        case UNAUTHENTICATED -> Outcome.UNAUTHENTICATED;
        case PERMISSION_DENIED -> Outcome.DENIED;
        case INVALID_ARGUMENT -> Outcome.LET_IN;
        default -> throw new AssertionError(method, failure);
      };
    } finally {
      call.cancel("the test has its answer", null);
    }
  }

  /** As the running server lists them. */
  private List<String> methodsServed() throws Exception {
    Channel channel = Way.bearing(plain.channel, Pki.token(Role.READ));
    var reflection = ServerReflectionGrpc.newBlockingV2Stub(channel).serverReflectionInfo();
    reflection.write(ServerReflectionRequest.newBuilder().setListServices("").build());
    List<String> methods = new ArrayList<>();
    for (var listed : reflection.read().getListServicesResponse().getServiceList()) {
      String name = listed.getName();
      reflection.write(ServerReflectionRequest.newBuilder().setFileContainingSymbol(name).build());
      ByteString file = reflection.read().getFileDescriptorResponse().getFileDescriptorProto(0);
      FileDescriptorProto.parseFrom(file).getServiceList().stream()
          .filter(service -> name.endsWith("." + service.getName()))
          .flatMap(service -> service.getMethodList().stream())
          .forEach(method -> methods.add(name + "/" + method.getName()));
    }
    reflection.halfClose();
    return methods;
  }

  private static Site site(String name, Security server, Security trust, boolean elastic)
      throws Exception {
    var cluster = LocalCluster.start(1, one -> one.security(server).elastic(elastic).shards(2));
    String admin = Pki.token(Role.ADMIN);
    try (PsClient ps =
        PsClient.builder(cluster.servers()).security(trust.withToken(admin)).build()) {
      ps.sparseTable(SparseSpec.builder("t", 1).build()).pull(new long[1]); // so it has its lease
    }
    var site =
        new Site(name, cluster, trust, channelTo(cluster, trust), RouteOffer.getDefaultInstance());
    try (Way way = site.way(Carrier.STREAM, site.offer, admin)) {
      var hello =
          Request.message(PsCmdID.PS_HELLO).setData(new Incarnation().hello().toByteString());
      RouteOffer offer = ServerIdentity.parseFrom(way.ask(hello).getData()).getOffer();
      return new Site(name, cluster, trust, site.channel, offer);
    }
  }

  private static ManagedChannel channelTo(LocalCluster cluster, Security trust) {
    var credentials = Credentials.ofClient(SecuritySettings.of(trust)).forChannel();
    return NettyChannelBuilder.forAddress("127.0.0.1", cluster.server(0).port(), credentials)
        .directExecutor()
        .build();
  }
}
