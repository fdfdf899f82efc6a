# shellcheck shell=bash
# What the jars hold, and their use by brokers and by a Maven project.

check_contents() {
    local broker
    (cd "$DIST" && sha256sum --check --quiet SHA256SUMS)
    diff <(cd "$DIST" && printf '%s\n' storewatch-*) <(cut --characters=67- "$DIST/SHA256SUMS") ||
        fail "SHA256SUMS does not list every file."
    check_jar core
    for broker in "${BROKERS[@]}"; do
        check_jar "$broker"
    done
    unzip -qt "$CORE-sources.jar" io/storewatch/Reloader.java >/dev/null || fail "the sources jar lacks Reloader."
    unzip -qt "$CORE-javadoc.jar" '*io/storewatch/Reloader.html' >/dev/null || fail "the Javadoc lacks Reloader."
    echo "ok: the checksums, and the contents of the jars"
}

# A jar holds the core and its own module, whole, and nothing of another project.
check_jar() {
    local module=$1 folder=$scratch/unpacked-$1 platform expected actual
    unzip -q -d "$folder" "$DIST/storewatch-$module-$VERSION.jar"
    expected=$(
        printf 'META-INF/%s\n' MANIFEST.MF LICENSE THIRD-PARTY-NOTICES
        printf 'META-INF/native/storewatch/linux-%s/libstorewatch.so\n' "${platforms[@]}"
        [ "$module" != core ] || echo module-info.class
        find {java/core,"java/$module"}/src/main -type f ! -name module-info.java |
            sed -E 's#^.*/src/main/[^/]+/##; s#\.java$#.class#'
    )
    actual=$(find "$folder" -type f ! -name '*$*.class' ! -path '*/META-INF/maven/io.storewatch/*' -printf '%P\n')
    diff <(sed '/package-info/d' <<<"$expected" | sort --unique) <(sed '/package-info/d' <<<"$actual" | sort) ||
        fail "the $module jar lacks the files marked <, or should not hold those marked >."
    for platform in "${platforms[@]}"; do
        cmp "$NATIVE/$platform/java/libstorewatch.so" \
            "$folder/META-INF/native/storewatch/linux-$platform/libstorewatch.so"
    done
    grep --quiet '^======== aws-lc-sys ' "$folder/META-INF/THIRD-PARTY-NOTICES" ||
        fail "the notices in the $module jar lack aws-lc-sys."
}

# A program that has never heard of storewatch. Each jar then runs the commands against it.
check_agent() {
    local agent=$DIST/storewatch-agent-$VERSION.jar broker jars=()
    unzip -qt "$agent" META-INF/{LICENSE,LICENSE-slf4j,THIRD-PARTY-NOTICES} >/dev/null ||
        fail "the agent's jar lacks a licence."
    for broker in "${BROKERS[@]}"; do
        jars+=("$DIST/storewatch-$broker-$VERSION.jar")
    done
    among_stores "the agent in a plain Java server, and each jar's commands" java -javaagent:"$agent" \
        -Djavax.net.ssl.keyStore=store.p12 -Djavax.net.ssl.keyStorePassword=changeit \
        "$PWD/packaging/checks/Unaware.java" "$agent" "${jars[@]}"
}

# The demo starts a stock broker with whichever jars it finds storewatch in.
check_kafka() {
    local others
    copy_java_to "$scratch/kafka"
    (cd "$scratch/kafka" && maven --projects demo --also-make package -Dmaven.test.skip)
    others=$(tr : '\n' <"$scratch/kafka/java/demo/target/class-path" |
        grep --invert-match --extended-regexp '/storewatch-(core|kafka)-[0-9]' | paste --serial --delimiters=:)
    java -XX:TieredStopAtLevel=1 -cp "$DIST/storewatch-kafka-$VERSION.jar:$scratch/kafka/java/demo/target/classes:$others" \
        io.storewatch.demo.Demo
    echo "ok: a stock Kafka broker, with only the dist jar added"
}

check_activemq() {
    run_module_test activemq TransportsTest
}

check_artemis() {
    run_module_test artemis BrokerTest
}

run_module_test() {
    copy_java_to "$scratch/$1"
    (cd "$scratch/$1" && maven -Pdist-check -Ddist.folder="$DIST" --projects "$1" --also-make test \
        -Dtest="io.storewatch.$1.$2" -Dsurefire.failIfNoSpecifiedTests=false)
    grep --no-filename '^Tests run: [1-9]' "$scratch/$1/java/$1/target/surefire-reports"/*.txt ||
        fail "$2 of $1 did not run."
    echo "ok: $2 of $1, with the dist jar"
}

check_maven() {
    build_maven_project
    among_stores "a Maven project outside the tree" java "${rotate_in_java[@]}"
}

# Sets `rotate_in_java` to the JVM's arguments. The repository is apart from the user's, which must gain no storewatch
# that would later go stale; it is kept only for the plug-ins in it.
build_maven_project() {
    local project=$scratch/maven-project repository=$PWD/target/dist-repository
    local mvn=(mvn --batch-mode --quiet -Dmaven.repo.local="$repository")
    [ ! -d "$project" ] || return 0
    rm -rf "$repository/io/storewatch"
    cp --recursive packaging/checks/maven-project "$project"
    (cd "$DIST" && "${mvn[@]}" install:install-file -Dfile="$CORE.jar" -DpomFile="$CORE.pom" \
        -Dsources="$CORE-sources.jar" -Djavadoc="$CORE-javadoc.jar")
    (cd "$project" && "${mvn[@]}" -Dstorewatch.version="$VERSION" compile \
        dependency:build-classpath -Dmdep.outputFile=class-path)
    rotate_in_java=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC
        -cp "$project/target/classes:$(cat "$project/class-path")" example.Rotate)
}
