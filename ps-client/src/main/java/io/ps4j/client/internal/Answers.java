package io.ps4j.client.internal;

import com.google.protobuf.ByteString;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsResponseMessage;

/** The replies of a worker's own service, as yet without a request_id. */
final class Answers {
  static final PsResponseMessage DONE =
      PsResponseMessage.newBuilder().setErrCode(0).setErrMsg("").build();

  private static final int MAX_TEXT = 4096;

  private Answers() {}

  static PsResponseMessage of(ByteString data) {
    return DONE.toBuilder().setData(data).build();
  }

  static PsResponseMessage error(ErrorKind kind, String text) {
    return PsResponseMessage.newBuilder()
        .setErrCode(-1)
        .setErrorKind(kind)
        .setErrMsg(text.length() > MAX_TEXT ? text.substring(0, MAX_TEXT) + "..." : text)
        .build();
  }
}
