package io.ps4j.client;

/** How the client reaches its servers. */
public enum Transport {
  /** The fastest route that works for each server. The only route so far is gRPC over TCP. */
  AUTO,

  /** Over TCP, even on one host or in one JVM. */
  TCP
}
