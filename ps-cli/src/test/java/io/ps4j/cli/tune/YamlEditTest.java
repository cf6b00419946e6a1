package io.ps4j.cli.tune;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class YamlEditTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                     | chunkBytes: 8~
          '# only this'                          | '# only this~chunkBytes: 8~'
          ---~                                   | chunkBytes: 8~
          job: a                                 | job: a~chunkBytes: 8~
          job:\ta~Chunk-Bytes: 1 # why~rank: 0~  | job: a~Chunk-Bytes: 8 # why~rank: 0~
          job: a # one~~# two~rank: 0~           | job: a # one~~# two~rank: 0~chunkBytes: 8~
          job: a~# last~                         | job: a~chunkBytes: 8~# last~
          mode: {name: geo, steps: 8}~           | mode: {name: geo, steps: 8}~chunkBytes: 8~
          mode:~  name: geo~  steps: 8~          | mode:~  name: geo~  steps: 8~chunkBytes: 8~
          {job: a, chunk_bytes: 1}               | {job: a, chunk_bytes: 8}~
          chunkBytes: &n 1~retries: *n~          | chunkBytes: 8~retries: &n 1~
          """)
  void allButTheGivenKeysStays(String before, String after) {
    assertThat(YamlEdit.with(before.replace('~', '\n'), Map.of("chunkBytes", 8)))
        .isEqualTo(after.replace('~', '\n'));
  }
}
