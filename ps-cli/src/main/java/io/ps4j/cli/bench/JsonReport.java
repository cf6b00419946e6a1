package io.ps4j.cli.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.OptionalDouble;

/** Results for a program to read, with every round's figure and no rounding. */
final class JsonReport {
  private JsonReport() {}

  static ObjectNode of(Results results) {
    var mapper = new ObjectMapper();
    ObjectNode root = mapper.createObjectNode();
    root.set("machine", mapper.valueToTree(results.machine()));
    root.set("servers", mapper.valueToTree(results.servers()));
    root.set("settings", mapper.valueToTree(results.settings()));
    ArrayNode workloads = root.putArray("workloads");
    for (Comparison comparison : results.comparisons()) {
      ObjectNode node = workloads.addObject();
      node.put("name", comparison.name()).put("unit", comparison.unit());
      putSeries(node.putObject("ps4j"), comparison.ps4j());
      putSeries(node.putObject("bareSocket"), comparison.floor());
      putSeries(node.putObject("ratio"), comparison.ratio());
    }
    Footprint footprint = results.footprint();
    if (footprint != null) {
      ObjectNode node = root.putObject("bytesPerRow");
      putOrNull(node, "resident", footprint.resident());
      putOrNull(node, "liveHeap", footprint.liveHeap());
      node.put("payload", footprint.payload());
    }
    return root;
  }

  private static void putSeries(ObjectNode node, Series series) {
    node.put("median", series.median()).put("min", series.min()).put("max", series.max());
    series.rounds().forEach(node.putArray("rounds")::add);
  }

  private static void putOrNull(ObjectNode node, String name, OptionalDouble value) {
    value.ifPresentOrElse(known -> node.put(name, known), () -> node.putNull(name));
  }
}
