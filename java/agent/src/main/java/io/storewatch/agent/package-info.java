/**
 * Makes a program follow its stores through the JVM's provider interfaces. None of this is API.
 *
 * <p>{@code ObservedStore} sees that a named file is loaded, and with which password. {@code KeyFactory} and
 * {@code TrustFactory} then hand out managers that follow the file. {@code Context} is made again from the program's
 * own managers at each change, so that no session outlives one.
 */
package io.storewatch.agent;
