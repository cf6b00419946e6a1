package io.ps4j.examples.train;

import static java.util.stream.Collectors.toMap;

import io.ps4j.client.CheckpointInfo;
import java.util.Map;
import java.util.function.Function;

/** What the trainer has written in a checkpoint's metadata. */
record SavedRun(CheckpointInfo info) {
  private static final String PREFIX = "train.";

  static Map<String, String> toMetadata(Map<String, Object> values) {
    return values.entrySet().stream()
        .collect(toMap(entry -> PREFIX + entry.getKey(), entry -> entry.getValue().toString()));
  }

  String get(String name) {
    String value = info.metadata().get(PREFIX + name);
    if (value == null) {
      throw refusal("ps4j train did not save it, since its metadata lacks " + PREFIX + name);
    }
    return value;
  }

  <T> T get(String name, Function<String, T> parser) {
    try {
      return parser.apply(get(name));
    } catch (NumberFormatException edited) {
      throw refusal("its %s%s, '%s', is not a number".formatted(PREFIX, name, get(name)));
    }
  }

  TrainingException refusal(String reason) {
    return TrainingException.refused("cannot resume from " + info.checkpoint() + ": " + reason);
  }
}
