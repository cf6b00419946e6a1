package io.ps4j.cli;

import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Keeps gRPC from printing a stack trace for what is ordinary, or reported in our own words. */
final class GrpcLog {
  /** A logger that nobody holds loses its level. */
  private static final List<Logger> NOISY =
      List.of(
          // for each caller that hangs up in the middle of a reply
          Logger.getLogger("io.grpc.netty.NettyServerHandler"),
          // for each try at a name that does not resolve, as a pod's until it runs
          Logger.getLogger("io.grpc.internal.ManagedChannelImpl"));

  private GrpcLog() {}

  static void quieten() {
    NOISY.forEach(logger -> logger.setLevel(Level.SEVERE));
  }
}
