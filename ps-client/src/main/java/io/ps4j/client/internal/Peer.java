package io.ps4j.client.internal;

import io.ps4j.proto.internal.Address;
import io.ps4j.proto.v1.ServerIdentity;
import java.util.function.Consumer;

/** One server, or a worker that takes messages, as its lanes see it. Thread-safe. */
final class Peer {
  final Address address;
  private final String name;
  private final Consumer<ServerIdentity> identityCheck;
  private volatile boolean reached;

  /** The check throws a {@code PsException} if the wrong server answers at the address. */
  Peer(Address address, Consumer<ServerIdentity> identityCheck) {
    this("server " + address, address, identityCheck);
  }

  Peer(String name, Address address, Consumer<ServerIdentity> identityCheck) {
    this.name = name;
    this.address = address;
    this.identityCheck = identityCheck;
  }

  void greet(ServerIdentity identity) {
    identityCheck.accept(identity);
    reached = true;
  }

  /** If not, a refused connection may only mean that the server is still starting. */
  boolean wasReached() {
    return reached;
  }

  @Override
  public String toString() {
    return name;
  }
}
