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
      putComparison(workloads.addObject(), comparison, "bareSocket");
    }
    Footprint footprint = results.footprint();
    if (footprint != null) {
      ObjectNode node = root.putObject("bytesPerRow");
      putOrNull(node, "resident", footprint.resident());
      putOrNull(node, "liveHeap", footprint.liveHeap());
      node.put("payload", footprint.payload());
    }
    CheckpointFigures checkpoint = results.checkpoint();
    if (checkpoint != null) {
      putCheckpoint(root.putObject("checkpoint"), checkpoint);
    }
    return root;
  }

  private static void putCheckpoint(ObjectNode root, CheckpointFigures checkpoint) {
    root.put("bytes", checkpoint.bytes()).put("fileSystem", checkpoint.fileSystem());
    ArrayNode figures = root.putArray("figures");
    for (CheckpointFigures.Line line : checkpoint.lines()) {
      ObjectNode node = figures.addObject();
      putComparison(node, line.comparison(), "baseline");
      node.put("against", line.against());
    }
    putSeries(root.putObject("saveSeconds"), checkpoint.saveSeconds());
    putSeries(root.putObject("loadSeconds"), checkpoint.loadSeconds());
    root.put("longestWaitMillis", checkpoint.longestWaitMillis());
    ObjectNode peaks = root.putObject("peakResidentBytes");
    putOrNull(peaks, "beforeSaves", checkpoint.peakResidentBytes().beforeSaves());
    putOrNull(peaks, "afterSaves", checkpoint.peakResidentBytes().afterSaves());
    putOrNull(peaks, "loading", checkpoint.peakResidentBytes().loading());
  }

  private static void putComparison(ObjectNode node, Comparison comparison, String floorName) {
    node.put("name", comparison.name()).put("unit", comparison.unit());
    putSeries(node.putObject("ps4j"), comparison.ps4j());
    putSeries(node.putObject(floorName), comparison.floor());
    putSeries(node.putObject("ratio"), comparison.ratio());
  }

  private static void putSeries(ObjectNode node, Series series) {
    node.put("median", series.median()).put("min", series.min()).put("max", series.max());
    series.rounds().forEach(node.putArray("rounds")::add);
  }

  private static void putOrNull(ObjectNode node, String name, OptionalDouble value) {
    value.ifPresentOrElse(known -> node.put(name, known), () -> node.putNull(name));
  }
}
