/**
 * JMH benchmarks of the code under a pull and a push. From the project's root:
 *
 * <pre>{@code
 * mvn -q -pl ps-jmh -am -Dmaven.test.skip package && java -jar ps-jmh/target/benchmarks.jar
 * }</pre>
 *
 * <p>JMH's own arguments may follow, such as {@code Kernels -p optimizer=adagrad -p dim=16}. Every
 * score is nanoseconds for one key or row.
 */
@NullMarked
package io.ps4j.jmh;

import org.jspecify.annotations.NullMarked;
