#!/usr/bin/env bats
# Where scripts/quickstart gets its packages. Every installer here is a fake that logs its call.
# bats file_tags=any-build
load common

# fake NAME [CODE]: a command that adds itself to `calls`, and then runs the code.
fake() {
    printf '#!/bin/sh\necho "%s $*" >>"%s"\n%s\n' "${1##*/}" "$PWD/calls" "${2:-}" >"$1"
    chmod +x "$1"
}

# shellcheck disable=SC2016 # the fake expands it
fake_conda() { fake "$1" 'mkdir -p "$5/lib/pkgconfig"; '"${2:-}"; }

# A copy of the scripts, for an ordinary user whose machine has no installer at all.
bare_machine() {
    mkdir bin clone
    cp -r "$ROOT"/{scripts,conda} clone
    for name in sh env dirname sed grep tr rm mv ln mkdir cat tail find nproc; do
        ln -s "$(command -v $name)" bin
    done

    fake bin/id 'echo 1000'
    fake clone/configure 'mkdir -p build; echo "$*" >build/config.mk'
    # What follows the set-up is not under test.
    fake bin/make 'exit 42'
}

with_apt_and_no_packages() {
    fake bin/apt-get
    fake bin/dpkg-query 'exit 1'
}

# quickstart JOB [VARIABLE=VALUE...]
quickstart() {
    : >calls
    env -i PATH="$PWD/bin" "${@:2}" clone/scripts/quickstart "$1" </dev/null
}

called() { grep -E "^$1" calls; }
not_called() { run -1 grep -E "^($1)" calls; }

@test "quickstart uses apt where sudo works, even beside conda" {
    bare_machine
    with_apt_and_no_packages
    fake bin/sudo
    fake_conda bin/micromamba

    run -42 quickstart run
    called 'sudo .*apt-get install .*libhdf5-dev'
    not_called micromamba
}

@test "quickstart installs nothing where apt's packages are there" {
    bare_machine
    fake bin/apt-get
    fake bin/dpkg-query 'echo install ok installed'
    fake bin/sudo 'exit 1'
    fake_conda bin/micromamba

    run -42 quickstart check
    called configure
    not_called 'micromamba|sudo|apt-get'
}

@test "quickstart uses conda where there is apt, but sudo is absent or refuses" {
    bare_machine
    with_apt_and_no_packages
    fake_conda bin/conda

    run -42 quickstart run
    called 'conda create'

    rm -r clone/build
    fake bin/sudo 'exit 1'
    run -42 quickstart run
    called 'conda create'
    [ "$(called sudo)" = 'sudo -n true' ]
    not_called apt-get
}

@test "quickstart finds each kind of conda, and asks only conda-forge" {
    bare_machine
    local wanted="--prefix $PWD/clone/build/conda --override-channels --channel conda-forge c-comp"

    for program in conda mamba micromamba; do
        fake_conda bin/$program
        run -42 quickstart run
        grep -F -e "$program create --yes --quiet $wanted" calls
        called "configure --with-hdf5=$PWD/clone/build/conda "
        rm -r clone/build bin/$program
    done

    fake_conda hidden
    for variable in CONDA_EXE MAMBA_EXE; do
        run -42 quickstart run $variable="$PWD/hidden"
        called 'hidden create'
        rm -r clone/build
    done
}

@test "quickstart fetches the tests' packages only for check, and nothing twice" {
    bare_machine
    fake_conda bin/micromamba

    run -42 quickstart run
    called 'micromamba .* jansson'
    not_called 'micromamba .* h5py'
    run -42 quickstart run
    not_called 'micromamba|configure'

    run -42 quickstart check
    called 'micromamba .* jansson .* h5py'
    called configure
    for job in check run; do
        run -42 quickstart $job
        not_called 'micromamba|configure'
    done
}

@test "quickstart makes anew an environment that is half-made, moved or out of date" {
    bare_machine
    # shellcheck disable=SC2016 # the fake expands it
    fake_conda bin/micromamba ': >"$5/half"; echo no network; exit 1'
    run -1 quickstart run
    [[ $output == *'no network'*'safe to try again' ]]
    not_called 'configure|make'

    fake_conda bin/micromamba
    run -42 quickstart run
    called 'micromamba create'
    [ ! -e clone/build/conda/half ]

    echo '  - newcomer' >>clone/conda/run.yml
    run -42 quickstart run
    called 'micromamba .* newcomer'

    mv clone moved
    run -42 env -i PATH="$PWD/bin" moved/scripts/quickstart run
    called "micromamba .*$PWD/moved/build/conda"
}

@test "quickstart with no installer builds with what is there, or says what to do in one line" {
    bare_machine
    run -42 quickstart run
    refused 1 'bats is missing' quickstart check

    rm -r clone/build
    fake clone/configure 'echo missing >&2; exit 1'
    refused 1 'Put micromamba, mamba or conda on the PATH' quickstart run
    with_apt_and_no_packages
    refused 1 'Put micromamba, mamba or conda on the PATH' quickstart run
}

@test "H5GAUGE_PACKAGES overrules quickstart's choice" {
    bare_machine
    with_apt_and_no_packages
    fake bin/sudo
    refused 1 'there is no micromamba' quickstart run H5GAUGE_PACKAGES=conda
    refused 2 'must be apt, conda or none' quickstart run H5GAUGE_PACKAGES=yum

    fake_conda bin/micromamba
    run -42 quickstart run H5GAUGE_PACKAGES=conda
    called 'micromamba create'
    not_called 'sudo|apt-get'
}
