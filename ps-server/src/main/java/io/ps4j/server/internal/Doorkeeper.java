package io.ps4j.server.internal;

import com.google.protobuf.ByteString;
import io.ps4j.client.Security.Role;
import io.ps4j.client.internal.security.Grant;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.proto.internal.BundleBody;
import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.BundleRequest;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.HelloRequest;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import java.security.MessageDigest;
import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/** Holds each request, from whatever carrier, to its caller's role. Thread-safe. */
final class Doorkeeper {
  /*
   * What a server relays arrives with the server's own role. So a request to relay is judged whole,
   * here, by what it holds and not by anything that only this server knows.
   */
  private static final int PASS_BYTES = 16;

  private final Guard guard;
  private final Jobs jobs;

  /** Only gRPC sees a certificate. A caller on another route shows with this that it came by it. */
  private final byte[] pass;

  Doorkeeper(Guard guard, Jobs jobs) {
    this.guard = guard;
    this.jobs = jobs;
    pass = new byte[guard.isOpen() ? 0 : PASS_BYTES];
    new SecureRandom().nextBytes(pass);
  }

  /** For the reply to a hello. */
  ByteString pass() {
    return ByteString.copyFrom(pass);
  }

  /** The reply that refuses the request, or null if it may run. */
  @Nullable Frame<PsResponseMessage> refusalOf(Frame<PsRequestMessage> frame, Caller caller) {
    try {
      if (!guard.isOpen()) {
        check(frame, caller);
      }
      return null;
    } catch (RuntimeException | OutOfMemoryError failure) {
      return Replies.error(frame.head(), Refusal.of(failure));
    }
  }

  private void check(Frame<PsRequestMessage> frame, Caller caller) {
    Grant grant = caller.grant != null ? caller.grant : grantIn(frame);
    Role role = grant.role();
    if (role == null) {
      throw new Refusal(ErrorKind.UNAUTHENTICATED, grant.whyNoRole());
    }
    caller.grant = grant;
    if (role == Role.ADMIN) {
      return;
    }
    PsRequestMessage head = frame.head();
    checkCommand(head.getCmdId(), role);
    if (head.getCmdId() == PsCmdID.PS_RUN_JOB_VALUE) {
      checkJob(frame.message(), role);
    } else if (head.getCmdId() == PsCmdID.PS_BUNDLE_VALUE && head.getRelay()) {
      checkRelayedBundle(frame.message(), role);
    }
  }

  private Grant grantIn(Frame<PsRequestMessage> first) {
    if (first.head().getCmdId() == PsCmdID.PS_HELLO_VALUE) {
      HelloRequest hello = Bodies.parse(first.message(), HelloRequest.parser());
      if (MessageDigest.isEqual(pass, hello.getPass().toByteArray())) {
        return guard.grant(hello.getToken());
      }
    }
    throw new Refusal(
        ErrorKind.UNAUTHENTICATED,
        "this route must begin with a PS_HELLO that has the pass from a greeting over gRPC");
  }

  private void checkJob(PsRequestMessage request, Role role) {
    if (request.hasDataPacking()) {
      require(Role.ADMIN, role, "a packed PS_RUN_JOB");
    }
    JobRequest job = Bodies.parse(request, JobRequest.parser());
    if (job.getWorkCase() != JobRequest.WorkCase.WORK_NOT_SET) {
      require(Permissions.of(job.getWorkCase()), role, "the job " + job.getWorkCase());
    } else if (request.getRelay() || jobs.hasOtherThanShrink(job.getId())) {
      require(Role.ADMIN, role, "asking after this job");
    }
  }

  /** The parts of a bundle that runs here come through {@link #check} one by one. */
  private static void checkRelayedBundle(PsRequestMessage bundle, Role role) {
    if (bundle.hasAttachmentPacking()) {
      require(Role.ADMIN, role, "relaying a bundle that is packed as a whole");
    }
    BundleBody.parse(bundle.getAttachment(), BundleRequest.parser())
        .getPartsList()
        .forEach(part -> checkCommand(part.getCmdId(), role));
  }

  private static void checkCommand(int number, Role role) {
    Role needed = Permissions.of(number);
    if (role.compareTo(needed) < 0) {
      PsCmdID command = PsCmdID.forNumber(number);
      boolean pulls = command == PsCmdID.PS_PULL_SPARSE_TABLE || command == PsCmdID.PS_PULL_POOLED;
      String name =
          command == null ? "command " + Integer.toUnsignedString(number) : command.name();
      require(needed, role, pulls ? name + ", which unlike a lookup makes rows," : name);
    }
  }

  private static void require(Role needed, Role held, String what) {
    if (held.compareTo(needed) < 0) {
      throw new Refusal(ErrorKind.DENIED, Grant.whyDenied(what, needed, held));
    }
  }
}
