//! The short fault test. It is a program of its own, so that no other test competes with it for the cores.

use std::path::Path;

use brevi_testkit::faults;

const PROGRAM: &str = env!("CARGO_BIN_EXE_brevi");

#[test]
fn every_guarantee_holds_while_each_part_fails() {
    let history = faults::run(Path::new(PROGRAM), 1, 1);
    println!("{history}");
    assert_eq!(faults::check(&history), []);
}

#[test]
fn the_checker_finds_what_was_broken_behind_brevis_back() {
    let violations = faults::check(&faults::run_sabotaged(Path::new(PROGRAM)));
    let broken = [1, 3, 4].map(|number| violations.iter().any(|violation| violation.guarantee == number));
    assert_eq!(broken, [true; 3], "{violations:?}");
}
