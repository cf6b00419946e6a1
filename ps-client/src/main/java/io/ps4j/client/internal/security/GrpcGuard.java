package io.ps4j.client.internal.security;

import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.ps4j.client.Security.Role;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Stands before all services of a gRPC server, and refuses a call before any of it is read. */
public final class GrpcGuard implements ServerInterceptor {
  private static final Context.Key<Grant> GRANT = Context.key("ps4j-grant");

  private final Guard guard;
  private final Function<MethodDescriptor<?, ?>, Optional<Role>> needs;

  private GrpcGuard(Guard guard, Function<MethodDescriptor<?, ?>, Optional<Role>> needs) {
    this.guard = guard;
    this.needs = needs;
  }

  /** {@code needs} gives a method's least role, or none if it is open to all. */
  public static <B extends ServerBuilder<B>> B protect(
      B server, Guard guard, Function<MethodDescriptor<?, ?>, Optional<Role>> needs) {
    return guard.isOpen() ? server : server.intercept(new GrpcGuard(guard, needs));
  }

  /** That of the call which this thread is starting or answering, if it is guarded. */
  public static @Nullable Grant currentGrant() {
    return GRANT.get();
  }

  @Override
  public <Q, A> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
    Optional<Role> needed = needs.apply(call.getMethodDescriptor());
    if (needed.isEmpty()) {
      return next.startCall(call, headers);
    }
    Optional<String> flaw =
        guard.flawOf(
            TlsChannel.sessionAt(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR)));
    Grant grant = guard.grant(Bearer.tokenIn(headers.get(Bearer.AUTHORIZATION)));
    Role role = grant.role();
    var trailers = new Metadata();
    if (flaw.isPresent()) {
      call.close(Status.UNAUTHENTICATED.withDescription(flaw.get()), trailers);
    } else if (role == null) {
      trailers.put(Bearer.CHALLENGE, Bearer.SCHEME);
      call.close(Status.UNAUTHENTICATED.withDescription(grant.whyNoRole()), trailers);
    } else if (role.compareTo(needed.get()) < 0) {
      String method = call.getMethodDescriptor().getFullMethodName();
      call.close(
          Status.PERMISSION_DENIED.withDescription(Grant.whyDenied(method, needed.get(), role)),
          trailers);
    } else {
      return Contexts.interceptCall(Context.current().withValue(GRANT, grant), call, headers, next);
    }
    return new ServerCall.Listener<>() {};
  }
}
