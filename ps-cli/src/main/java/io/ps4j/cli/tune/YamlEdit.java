package io.ps4j.cli.tune;

import io.ps4j.client.internal.config.Names;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeId;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.resolver.Resolver;

/** Sets some keys in a settings file's text, and keeps its other keys and its comments. */
final class YamlEdit {
  private YamlEdit() {}

  static String with(String text, Map<String, Object> values) {
    String spaced = text.replaceAll("\\h", " "); // as the client reads it
    var reading = new LoaderOptions().setProcessComments(true);
    var writing = new DumperOptions();
    writing.setProcessComments(true);
    writing.setSplitLines(false);
    var yaml = new Yaml(reading, writing);
    Node parsed = yaml.compose(new StringReader(spaced));
    if (!(parsed instanceof MappingNode root) || root.getTag().equals(Tag.COMMENT)) {
      String comments = String.join("\n", spaced.lines().filter(YamlEdit::isComment).toList());
      var empty = new MappingNode(Tag.MAP, new ArrayList<>(), DumperOptions.FlowStyle.BLOCK);
      return (comments.isEmpty() ? "" : comments + "\n") + print(yaml, empty, values);
    }
    return print(yaml, root, values);
  }

  private static boolean isComment(String line) {
    return line.strip().startsWith("#");
  }

  private static String print(Yaml yaml, MappingNode root, Map<String, Object> values) {
    values.forEach((key, value) -> set(root.getValue(), key, scalar(value.toString())));
    var out = new StringWriter();
    yaml.serialize(root, out);
    return out.toString();
  }

  private static void set(List<NodeTuple> pairs, String key, Node value) {
    for (int i = 0; i < pairs.size(); i++) {
      if (pairs.get(i).getKeyNode() instanceof ScalarNode typed
          && Names.same(typed.getValue(), key)) {
        value.setInLineComments(pairs.get(i).getValueNode().getInLineComments());
        pairs.set(i, new NodeTuple(typed, value));
        return;
      }
    }
    pairs.add(new NodeTuple(scalar(key), value));
  }

  private static Node scalar(String text) {
    return text.matches("\\w+")
        ? new ScalarNode(
            new Resolver().resolve(NodeId.scalar, text, true), text, null, null, ScalarStyle.PLAIN)
        : new ScalarNode(Tag.STR, text, null, null, ScalarStyle.DOUBLE_QUOTED);
  }
}
