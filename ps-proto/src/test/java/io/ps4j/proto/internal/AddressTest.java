package io.ps4j.proto.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressTest {
  @ParameterizedTest
  @CsvSource({
    "localhost:7070, localhost, 7070",
    "' PS-1.Example.org:1 ', ps-1.example.org, 1",
    "10.0.0.1:65535, 10.0.0.1, 65535",
    "[::1]:7070, ::1, 7070",
    "[fe80::1%eth0]:0, fe80::1%eth0, 0"
  })
  void readsHostAndPort(String text, String host, int port) {
    Address address = Address.parse(text);

    assertThat(address).isEqualTo(new Address(host, port));
    assertThat(Address.parse(address.toString())).isEqualTo(address);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "::1:7070 | [::1]:7070",
        "localhost | write HOST:PORT",
        ":7070 | write HOST:PORT",
        "http://a:1 | write HOST:PORT",
        "a:-1 | write HOST:PORT",
        "a:65536 | at most 65535",
        "a:0 | nobody can connect",
        "a:1,A:1 | stands twice",
        ", | is empty"
      })
  void aBadListIsRefusedWithWhatToWrite(String list, String advice) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Address.parseList(list))
        .withMessageContaining(advice);
  }

  @Test
  void aListMayHaveSpacesAndATrailingComma() {
    assertThat(Address.join(Address.parseList("b:2, a:1,"))).isEqualTo("b:2,a:1");
  }

  @Test
  void launchVariablesFillInTheDefaultAddress() {
    assertThat(new LaunchVariables(Map.of("POD_IP", " ")).ownAddress()).isEmpty();
    assertThat(new LaunchVariables(Map.of("POD_IP", "::1")).ownAddress())
        .contains(new Address("::1", 7070));
    assertThat(new LaunchVariables(Map.of("PADDLE_PORT", "81")).ownAddress())
        .contains(new Address("127.0.0.1", 81));
  }

  @Test
  void aBadLaunchVariableIsNamed() {
    var variables =
        new LaunchVariables(
            Map.of(
                "PADDLE_PORT", "70000",
                "PADDLE_TRAINER_ID", "-1",
                "PADDLE_PSERVERS_IP_PORT_LIST", "a:1;b:2"));

    assertThatIllegalArgumentException()
        .isThrownBy(variables::ownAddress)
        .withMessageContainingAll("PADDLE_PORT", "70000");
    assertThatIllegalArgumentException()
        .isThrownBy(variables::workerRank)
        .withMessageContainingAll("PADDLE_TRAINER_ID", "-1");
    assertThatIllegalArgumentException()
        .isThrownBy(variables::servers)
        .withMessageContainingAll("PADDLE_PSERVERS_IP_PORT_LIST", "a:1;b:2");
  }
}
