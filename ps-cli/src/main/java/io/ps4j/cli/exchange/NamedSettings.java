package io.ps4j.cli.exchange;

import io.ps4j.table.CtrRule;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads an option such as {@code adagrad:rate=0.05,epsilon=1e-6}. */
abstract class NamedSettings<T> implements ITypeConverter<T> {
  static final class ToOptimizer extends NamedSettings<Optimizer> {
    ToOptimizer() {
      super(Optimizer::of);
    }
  }

  static final class ToInitializer extends NamedSettings<Initializer> {
    ToInitializer() {
      super(Initializer::of);
    }
  }

  static final class ToCtrRule extends NamedSettings<CtrRule> {
    ToCtrRule() {
      super(CtrRule::of);
    }
  }

  private final BiFunction<String, Map<String, Float>, T> factory;

  private NamedSettings(BiFunction<String, Map<String, Float>, T> factory) {
    this.factory = factory;
  }

  @Override
  public final T convert(String text) {
    List<String> words = Cells.split(text.replace(':', ','), ',');
    Map<String, Float> settings = new HashMap<>();
    try {
      for (String word : words.stream().skip(1).toList()) {
        List<String> pair = Cells.split(word, '=');
        if (pair.size() != 2) {
          throw new IllegalArgumentException("write SETTING=NUMBER, not '" + word + "'");
        }
        settings.put(pair.get(0), Cells.value(pair.get(1), '.'));
      }
      return factory.apply(words.isEmpty() ? "" : words.get(0), settings);
    } catch (IllegalArgumentException | Cells.BadLine wrong) {
      throw new TypeConversionException(
          wrong.getMessage() + " (the form is NAME:SETTING=NUMBER,...)");
    }
  }
}
