package io.ps4j.cli.bench;

import io.ps4j.cli.bench.Workload.Call;
import java.io.IOException;

/** What {@link Stopwatch} drives. Each call in flight has a slot, numbered from 0. */
interface Target {
  /** Starts a call in a free slot. With only one slot, it may also wait for the call. */
  void start(int slot, Call call) throws IOException;

  /** Waits until the slot's call is done. */
  default void await(int slot) throws IOException {}

  /** A target whose work can be seen in a table afterwards. */
  interface Checked extends Target {
    /** Throws {@link WrongResultException} unless the calls so far did what they should. */
    void check();
  }
}
