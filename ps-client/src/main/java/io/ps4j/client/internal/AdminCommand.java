package io.ps4j.client.internal;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** An admin command, which is safe to repeat, with one typed reply from each of the ranks. */
record AdminCommand<T>(String name, PsCmdID command, Message argument, Parser<T> replyParser) {
  List<T> askAll(Cluster cluster) {
    return ask(cluster, IntStream.range(0, cluster.size()).toArray());
  }

  List<T> ask(Cluster cluster, int... ranks) {
    return cluster.calls().run(operation(cluster, UnaryOperator.identity(), ranks));
  }

  Operation<List<T>> operation(Cluster cluster, UnaryOperator<Request> adjust, int... ranks) {
    var replies = new AtomicReferenceArray<T>(ranks.length);
    PsRequestMessage.Builder message = Request.message(command).setData(argument.toByteString());
    return Operation.read(
        name,
        call -> {
          for (int i = 0; i < ranks.length; i++) {
            int slot = i;
            Request request =
                cluster
                    .request(message.clone())
                    .onReply(reply -> replies.set(slot, parse(reply, replyParser)));
            call.send(cluster.server(ranks[i]).control(), adjust.apply(request));
          }
        },
        () -> IntStream.range(0, ranks.length).mapToObj(replies::get).toList());
  }

  static <T> T parse(PsResponseMessage reply, Parser<T> parser) {
    try {
      return parser.parseFrom(reply.getData().toByteArray());
    } catch (InvalidProtocolBufferException unreadable) {
      throw new IllegalArgumentException(unreadable);
    }
  }
}
