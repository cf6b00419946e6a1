package io.ps4j.client;

/** When a worker's pushes reach the servers. Immutable. */
public final class Mode {
  private static final Mode DIRECT = new Mode();

  private Mode() {}

  /** Each push goes out at once, unmerged. This is the default. */
  public static Mode direct() {
    return DIRECT;
  }

  @Override
  public String toString() {
    return "direct";
  }
}
