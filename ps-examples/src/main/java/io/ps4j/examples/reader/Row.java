package io.ps4j.examples.reader;

import java.util.List;

/** The cells of one record of a table, and the line on which it starts. */
record Row(long line, List<String> cells) {
  int width() {
    return cells.size();
  }

  /** Returns a cell as written, or an empty one past the end of the row. */
  String cell(int column) {
    return column < cells.size() ? cells.get(column) : "";
  }

  /** Returns a cell normalized. */
  String value(int column) {
    return Cells.normalize(cell(column));
  }

  int filledCells() {
    return (int) cells.stream().filter(cell -> !cell.isBlank()).count();
  }

  /** Tells whether no cell from {@code column} onward holds anything. */
  boolean isBlankFrom(int column) {
    for (int i = column; i < cells.size(); i++) {
      if (!cells.get(i).isBlank()) {
        return false;
      }
    }
    return true;
  }

  boolean looksLikeComment() {
    return cell(0).stripLeading().startsWith("#");
  }
}
