/**
 * What {@code java -jar} runs. It is no API. It uses the JDK alone, so that it needs neither SLF4J, a broker's classes
 * nor the native library.
 */
package io.storewatch.command;
