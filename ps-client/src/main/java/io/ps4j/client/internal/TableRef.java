package io.ps4j.client.internal;

import io.ps4j.proto.internal.SpecCodec;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.table.TableSpec;

/** Names one table to the servers. */
public record TableRef(TableSpec spec, int id, long uid) {
  static TableRef of(TableInfo info) {
    return new TableRef(SpecCodec.decode(info.getDefinition()), info.getId(), info.getUid());
  }

  PsRequestMessage.Builder message(PsCmdID command) {
    return Request.message(command).setTableId(id).setTableUid(uid);
  }

  public IllegalArgumentException misuse(String problem) {
    return new IllegalArgumentException("table " + spec.name() + ": " + problem);
  }
}
