/**
 * Models that live on the servers. Read {@code LogisticRegression} first, then {@code
 * FactorizationMachine}, then {@code DeepFm}: each adds one idea.
 */
@NullMarked
package io.ps4j.examples.model;

import org.jspecify.annotations.NullMarked;
