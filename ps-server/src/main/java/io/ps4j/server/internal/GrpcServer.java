package io.ps4j.server.internal;

import io.grpc.BindableService;
import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.ps4j.client.internal.security.GrpcGuard;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.Wire;
import io.ps4j.proto.v1.PsAdminServiceGrpc;
import io.ps4j.proto.v1.PsServiceGrpc;
import io.ps4j.server.internal.watch.Survey;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.channels.spi.SelectorProvider;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The gRPC front door, and the faster routes that it offers. It binds before it serves, because a
 * server that listens on port 0 learns its place in the shard map only then.
 */
public final class GrpcServer {
  private static final long DRAIN_MILLIS = 1500;
  private static final Duration LONGEST_TRANSFER = Duration.ofSeconds(5);

  /** A stub's further calls wait their turn. */
  private static final int MAX_CALLS_PER_CONNECTION = 1024;

  /** One client's connections, sparse and dense, then never share a thread. */
  private static final int MIN_BULK_LOOPS = 4;

  private final EventLoopGroup loops;

  /** Dealt apart, or each route's gRPC greeting would take every other turn. */
  private final EventLoopGroup bulkLoops;

  private final HealthStatusManager health = new HealthStatusManager();
  private final CompletableFuture<Dispatcher> dispatcher = new CompletableFuture<>();
  private final GrpcPsService data = new GrpcPsService(this::awaitDispatcher);
  private final AtomicBoolean stopping = new AtomicBoolean();
  private final Traffic traffic;
  private final Carriers carriers;
  private final Server server;
  private final Address address;
  private final InetSocketAddress bound;

  private GrpcServer(
      Address listen, InetSocketAddress resolved, Duration busyPoll, Guard guard, Bounds bounds) {
    int cores = Runtime.getRuntime().availableProcessors();
    loops = newLoops(cores, "ps4j-server", busyPoll);
    bulkLoops = newLoops(Math.max(MIN_BULK_LOOPS, cores), "ps4j-bulk", busyPoll);
    traffic = new Traffic(bounds);
    var meters = new MeteredCalls(traffic);
    carriers = new Carriers(bulkLoops, guard, traffic, this::awaitDispatcher);
    health.setStatus(HealthStatusManager.SERVICE_NAME_ALL_SERVICES, ServingStatus.NOT_SERVING);
    // SharedPort puts TLS beneath gRPC.
    var builder = NettyServerBuilder.forAddress(resolved, InsecureServerCredentials.create());
    server =
        GrpcGuard.protect(builder.intercept(meters), guard, Permissions::of)
            .channelFactory(() -> carriers.newPort(meters::adopt))
            .addStreamTracerFactory(meters)
            .maxConcurrentCallsPerConnection(MAX_CALLS_PER_CONNECTION)
            .bossEventLoopGroup(loops)
            .workerEventLoopGroup(loops)
            .directExecutor()
            .flowControlWindow(Wire.FLOW_CONTROL_BYTES)
            .withChildOption(
                ChannelOption.WRITE_BUFFER_WATER_MARK,
                new WriteBufferWaterMark(Wire.SOCKET_WRITE_BYTES / 2, Wire.SOCKET_WRITE_BYTES))
            .withChildOption(
                ChannelOption.RECVBUF_ALLOCATOR,
                new AdaptiveRecvByteBufAllocator(64, 2048, Wire.SOCKET_READ_BYTES))
            .maxInboundMessageSize(Wire.MAX_MESSAGE_BYTES) // MeteredCalls names a lower limit
            .keepAliveTime(5, TimeUnit.MINUTES)
            .permitKeepAliveTime(10, TimeUnit.SECONDS)
            .permitKeepAliveWithoutCalls(true)
            .addService(data.definition())
            .addService(SmallRequests.bound(new GrpcAdminService(() -> awaitDispatcher().admin())))
            .addService(SmallRequests.bound(health.getHealthService()))
            .addService(SmallRequests.bound(ProtoReflectionServiceV1.newInstance()))
            .addService(SmallRequests.bound(olderReflection()))
            .build();
    try {
      server.start();
    } catch (IOException failure) {
      stopLoops();
      Throwable cause = failure.getCause() != null ? failure.getCause() : failure;
      throw new UncheckedIOException(
          "cannot listen on " + listen + ": " + cause.getMessage(), failure);
    }
    address = new Address(listen.host(), server.getPort());
    bound = new InetSocketAddress(resolved.getAddress(), server.getPort());
  }

  /** Takes the port. Calls wait until {@link #serve}, which must follow at once. */
  public static GrpcServer bind(Address listen, Duration busyPoll, Guard guard, Bounds bounds) {
    return new GrpcServer(listen, OwnAddress.resolve(listen), busyPoll, guard, bounds);
  }

  /** The address that it listens on, with the port that the system chose. */
  public Address address() {
    return address;
  }

  public Survey.Connections connections() {
    return traffic.survey();
  }

  public void serve(Dispatcher handlers) {
    handlers.offer(carriers.open(bound));
    dispatcher.complete(handlers);
    health.setStatus(PsServiceGrpc.SERVICE_NAME, ServingStatus.SERVING);
    health.setStatus(PsAdminServiceGrpc.SERVICE_NAME, ServingStatus.SERVING);
    health.setStatus(HealthStatusManager.SERVICE_NAME_ALL_SERVICES, ServingStatus.SERVING);
  }

  /** Goes on serving until the requests that are now arriving have been answered and read. */
  public void drain() {
    reportUnhealthy();
    traffic.drain(LONGEST_TRANSFER);
  }

  /** Gives replies a moment to drain, then cuts what is left. */
  public void close() {
    dispatcher.cancel(false);
    reportUnhealthy();
    server.shutdown();
    data.endStreams();
    carriers.close(DRAIN_MILLIS);
    try {
      if (!server.awaitTermination(DRAIN_MILLIS, TimeUnit.MILLISECONDS)) {
        server.shutdownNow().awaitTermination(DRAIN_MILLIS, TimeUnit.MILLISECONDS);
      }
    } catch (InterruptedException interrupt) {
      server.shutdownNow();
      Thread.currentThread().interrupt();
    }
    stopLoops();
  }

  private void reportUnhealthy() {
    if (stopping.compareAndSet(false, true)) { // gRPC warns of a second time
      health.enterTerminalState();
    }
  }

  private Dispatcher awaitDispatcher() {
    return dispatcher.join();
  }

  private void stopLoops() {
    traffic.close();
    Future<?> unused = loops.shutdownGracefully(0, DRAIN_MILLIS, TimeUnit.MILLISECONDS);
    unused = bulkLoops.shutdownGracefully(0, DRAIN_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** Handlers run on these threads, each of which starts with its first connection. */
  private static EventLoopGroup newLoops(int count, String name, Duration busyPoll) {
    return new MultiThreadIoEventLoopGroup(
        count,
        new DefaultThreadFactory(name, true),
        NioIoHandler.newFactory(
            SelectorProvider.provider(),
            () -> new BusyPolling(busyPoll.toNanos(), System::nanoTime)));
  }

  /** Many tools still ask only for reflection's v1alpha. */
  @SuppressWarnings("deprecation")
  private static BindableService olderReflection() {
    return io.grpc.protobuf.services.ProtoReflectionService.newInstance();
  }
}
