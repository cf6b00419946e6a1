package io.ps4j.client.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.netty.util.NetUtil;
import io.ps4j.client.internal.Interfaces.Choice;
import io.ps4j.client.internal.Interfaces.Endpoint;
import io.ps4j.proto.internal.Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InterfacesTest {
  private static final HostNetwork HOST = new FakeNetwork();
  private static final Address KNOWN = Address.parse("ps1:7070");
  private static final List<Address> OFFERED =
      Address.parseList("10.0.0.2:7070,[fd00::2]:7070,10.0.1.2:7070,10.0.10.2:7070,10.9.0.2:7070");

  @Test
  void withoutAFilterOnlyTheKnownAddressIsUsed() {
    assertThat(Interfaces.DEFAULT.choose(KNOWN, OFFERED, HOST))
        .isEqualTo(new Choice(List.of(new Endpoint(KNOWN, "eth0")), ""));
    assertThat(Interfaces.parse(" ")).isSameAs(Interfaces.DEFAULT);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ib                      | ib0
          eth1                    | eth1 eth10
          =eth1                   | eth1
          eth                     | eth0 eth1 eth10 eth0
          ' ib , =eth1, '         | eth1 ib0
          ^eth                    | ib0
          ^eth0,^=eth1            | eth10 ib0
          eth,^eth1               | eth0 eth0
          10.0.0.0/23             | eth0 eth1
          10.0.1.77/24            | eth1
          10.9.0.1                | ib0
          fd00::/64               | eth0
          0.0.0.0/0               | eth0 eth1 eth10 ib0
          ^10.0.0.0/24            | eth1 eth10 ib0
          10.0.0.0/8,^10.0.0.0/16 | ib0
          """)
  void aFilterKeepsTheRoutesWhoseInterfacePasses(String spec, String expected) {
    assertThat(Interfaces.parse(spec).choose(KNOWN, OFFERED, HOST).endpoints())
        .extracting(Endpoint::localInterface)
        .containsExactly(expected.split(" "));
  }

  @Test
  void aNameAndItsAddressCountOnce() {
    assertThat(Interfaces.parse("eth0").choose(KNOWN, OFFERED, HOST).endpoints())
        .extracting(route -> route.address().toString())
        .containsExactly("ps1:7070", "[fd00::2]:7070");
  }

  @Test
  void theRemarkSaysWhatWasLeftOutAndWhy() {
    var offered = Address.parseList("10.9.0.2:7070,192.0.2.1:7070,172.17.0.1:7070");

    Choice choice = Interfaces.parse("^eth").choose(KNOWN, offered, HOST);

    assertThat(choice.endpoints()).containsExactly(new Endpoint(offered.get(0), "ib0"));
    assertThat(choice.remark())
        .isEqualTo(
            "interfaces '^eth' leaves out ps1:7070 via eth0, 192.0.2.1:7070 (no route),"
                + " 172.17.0.1:7070 (also this host's address)");
  }

  @Test
  void aServerOnThisHostIsReachedAtThisHostsAddresses() {
    var offered = Address.parseList("10.9.0.1:7070");

    assertThat(Interfaces.parse("ib").choose(Address.DEFAULT, offered, HOST).endpoints())
        .containsExactly(new Endpoint(offered.get(0), "ib0"));
  }

  @Test
  void ifNothingPassesTheKnownAddressIsUsedWithARemark() {
    Choice choice = Interfaces.parse("wlan").choose(KNOWN, OFFERED, HOST);

    assertThat(choice.endpoints()).containsExactly(new Endpoint(KNOWN, "eth0"));
    assertThat(choice.remark()).contains("no route passes interfaces 'wlan'", "via ib0");
  }

  @Test
  void aNameThatDoesNotResolveIsLeftForTheConnectionToReport() {
    Address missing = Address.parse("missing:7070");

    assertThat(Interfaces.DEFAULT.choose(missing, List.of(), HOST).endpoints())
        .containsExactly(new Endpoint(missing, Interfaces.UNKNOWN));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          eth*             | no wildcards
          eth0 eth1        | neither the start
          eth0;eth1        | neither the start
          ^                | neither the start
          10.0.0/24        | like 10.0.0.0/24
          10.0.            | like 10.0.0.0/24
          10.0.0.256/24    | like 10.0.0.0/24
          10.0.0.0/33      | from 0 to 32
          10.0.0.0/        | from 0 to 32
          fd00::/129       | from 0 to 128
          ^docker,lo       | ^docker,^lo
          """)
  void aBadListIsRefusedWithTheFix(String spec, String fix) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Interfaces.parse(spec))
        .withMessageContainingAll("'" + spec + "'", fix);
  }

  @Test
  void aServerOffersItsAddressesOnlyFromAWildcard() {
    String ipv4 = "10.0.0.1:9,10.0.1.1:9,10.0.10.1:9,10.9.0.1:9,172.17.0.1:9";

    assertThat(ownAt("10.0.0.1")).isEmpty();
    assertThat(ownAt("0.0.0.0")).isEqualTo(ipv4);
    assertThat(ownAt("::")).isEqualTo(ipv4 + ",[fd00::1]:9");
  }

  private static String ownAt(String host) {
    return Address.join(Interfaces.own(new InetSocketAddress(ip(host), 9), HOST));
  }

  private static InetAddress ip(String literal) {
    return NetUtil.createInetAddressFromIpAddressString(literal);
  }

  /** Each address has a route to those that differ from it only in their last byte. */
  private static final class FakeNetwork implements HostNetwork {
    @Override
    public List<Link> links() {
      return List.of(
          link("lo", "127.0.0.1", "::1"),
          link("eth0", "fe80::1", "fd00::1", "10.0.0.1"),
          link("eth1", "10.0.1.1", "169.254.3.3"),
          link("eth10", "10.0.10.1"),
          link("ib0", "10.9.0.1"),
          link("docker0", "172.17.0.1"));
    }

    @Override
    public Optional<InetAddress> resolve(String host) {
      return Optional.ofNullable(ip(host.equals("ps1") ? "10.0.0.2" : host));
    }

    @Override
    public Optional<InetAddress> sourceFor(InetSocketAddress target) {
      byte[] wanted = target.getAddress().getAddress();
      wanted[wanted.length - 1] = 1;
      return links().stream()
          .flatMap(link -> link.addresses().stream())
          .filter(address -> Arrays.equals(address.getAddress(), wanted))
          .findFirst();
    }

    private static Link link(String name, String... addresses) {
      return new Link(name, Arrays.stream(addresses).map(InterfacesTest::ip).toList());
    }
  }
}
