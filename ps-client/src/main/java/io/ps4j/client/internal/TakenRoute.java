package io.ps4j.client.internal;

import io.ps4j.client.Route;

/** What a {@link Router} has chosen. */
record TakenRoute(String server, Route.Kind kind, String networkInterface, String remark)
    implements Route {
  @Override
  public String toString() {
    return server
        + " by "
        + kind
        + (networkInterface.isEmpty() ? "" : " on " + networkInterface)
        + (remark.isEmpty() ? "" : " (" + remark + ")");
  }
}
