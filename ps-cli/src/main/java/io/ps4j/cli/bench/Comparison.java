package io.ps4j.cli.bench;

/** One figure of a workload, for ps4j and for the floor that it is set against. */
record Comparison(String name, String unit, Series ps4j, Series floor) {
  Series ratio() {
    return ps4j.over(floor);
  }
}
