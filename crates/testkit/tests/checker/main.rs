//! The checker names the guarantee that a history breaks, and accepts what a fault excuses.

mod clean;

use std::time::Duration;

use brevi_testkit::faults::history::*;
use brevi_testkit::faults::{AVAILABILITY, Fault, check};

use self::clean::*;

#[track_caller]
fn assert_breaks(guarantees: &[u8], corrupt: impl FnOnce(&mut History)) {
    let mut history = clean::history();
    corrupt(&mut history);
    let violations = check(&history);
    let mut named: Vec<_> = violations.iter().map(|violation| violation.guarantee).collect();
    named.dedup();
    assert_eq!(named, guarantees, "{violations:#?}");
}

#[test]
fn a_clean_history_passes() {
    assert_breaks(&[], |_| {});
}

#[test]
fn a_lost_link_breaks_guarantee_1() {
    assert_breaks(&[1], |history| drop(history.audit.links.remove(0)));
    assert_breaks(&[1], |history| history.dead_letters.push("{}".into()));
    for (status, broken) in [(202, &[1][..]), (503, &[])] {
        assert_breaks(broken, |history| {
            history.writes.push(write(5000, Action::Create, "more", leads("more"), status))
        });
    }
}

#[test]
fn a_slug_that_is_shared_or_changes_hands_breaks_guarantee_2() {
    for (at, workspace, broken) in [(5000, 0, &[][..]), (5000, 1, &[2]), (1000, 0, &[2])] {
        assert_breaks(broken, |history| {
            history.visits.retain(|visit| visit.slug != "deleted");
            let again = Write {
                workspace,
                id: "again".into(),
                ..write(at, Action::Create, "deleted", leads("again"), 201)
            };
            history.writes.extend([
                again.clone(),
                Write { id: again.id, ..write(6000, Action::Delete, "deleted", State::Gone, 204) },
            ]);
            let (id, url) = ("again".into(), "https://example.com/again".into());
            history.audit.links.push(StoredLink { workspace, id, url, ..history.audit.links[2].clone() });
        });
    }
    assert_breaks(&[2], |history| add(history, visit(8000, FIRST, "deleted", Some(State::Unknown))));
    assert_breaks(&[2], |history| history.rewind.later_codes.extend(["lost".into()]));
}

#[test]
fn another_destination_breaks_guarantee_3() {
    assert_breaks(&[3], |history| history.visits[0].state = Some(leads("steady/")));
    assert_breaks(&[3], |history| history.audit.links[0].url += "/");
}

#[test]
fn a_stale_answer_breaks_guarantee_4() {
    assert_breaks(&[4], |history| add(history, visit(3020, FIRST, "edited", Some(leads("old")))));
    assert_breaks(&[4], |history| add(history, visit(4100, SECOND, "edited", Some(leads("old")))));
    assert_breaks(&[4], |history| {
        add(history, visit(11_000, Route::Balancer, "deleted", Some(leads("deleted"))))
    });
    assert_breaks(&[4], |history| history.audit.links[1].url = "https://example.com/old".into());
    assert_breaks(&[4], |history| history.writes[0].expires = Some(Duration::from_secs(9)));
}

#[test]
fn a_stall_or_a_silent_node_excuses_a_stale_answer_for_a_while() {
    let excuses: [fn(&mut History); 3] = [
        |history| history.stalls.push(span(3200, 4000)),
        |history| history.probes.retain(|probe| !(3200..4000).contains(&probe.at.as_millis())),
        |history| history.episodes.push(episode(Fault::PrimaryFrozen, 3550, 4000)),
    ];
    for excuse in excuses {
        for (at, broken) in [(4700, &[][..]), (5200, &[4])] {
            assert_breaks(broken, |history| {
                excuse(history);
                add(history, visit(at, SECOND, "edited", Some(leads("old"))));
            });
        }
    }
}

#[test]
fn a_write_that_failed_may_or_may_not_hold() {
    for state in [leads("new"), leads("maybe")] {
        assert_breaks(&[], |history| {
            history.writes.push(write(5000, Action::Edit, "edited", leads("maybe"), 503));
            add(history, visit(8000, FIRST, "edited", Some(state)));
        });
    }
}

#[test]
fn a_redirect_that_waits_breaks_guarantee_5() {
    for (stall, broken) in [(span(0, 0), &[5][..]), (span(16_000, 18_000), &[])] {
        assert_breaks(broken, |history| {
            history.visits[2].exchange.span = span(16_000, 18_900);
            history.stalls.push(stall);
        });
    }
}

#[test]
fn a_lost_or_doubled_click_breaks_guarantee_6() {
    assert_breaks(&[6], |history| history.audit.links[0].clicks += 1);
    assert_breaks(&[6], |history| history.audit.meters[0].stored -= 1);
    assert_breaks(&[6], |history| history.lives[0].ending = Ending::Stopped(Some(1)));
    for (ending, at, broken) in [
        (Ending::Killed, 11_500, &[][..]),
        (Ending::Killed, 12_500, &[6]),
        (Ending::Stopped(Some(0)), 11_500, &[6]),
    ] {
        assert_breaks(broken, |history| {
            (history.lives[0].ending, history.lives[0].span) = (ending, span(0, at));
            history.audit.links[0].clicks -= 1;
        });
    }
}

#[test]
fn a_false_404_or_a_forgotten_link_breaks_guarantee_7() {
    assert_breaks(&[7], |history| add(history, visit(120, SECOND, "steady", Some(State::Unknown))));
    assert_breaks(&[7], |history| add(history, visit(12_000, SECOND, "absent", Some(State::Unknown))));
    assert_breaks(&[7], |history| add(history, visit(12_000, FIRST, "steady", None)));
    assert_breaks(&[7], |history| {
        add(history, visit(8000, SECOND, "steady", Some(leads("steady"))));
        add(history, visit(12_000, Route::Balancer, "steady", None));
    });
    assert_breaks(&[7], |history| history.visits[6].exchange.has_retry_after = false);
    assert_breaks(&[7], |history| history.rewind.visits[0].state = Some(leads("lost")));
}

#[test]
fn a_queued_link_may_be_unknown_only_without_valkey() {
    for (fault, broken) in [(Fault::ValkeyCrashed, &[][..]), (Fault::WorkerKilled, &[7])] {
        assert_breaks(broken, |history| {
            history.writes[0].exchange.status = Some(202);
            history.episodes.push(episode(fault, 500, 1500));
            add(history, visit(1000, SECOND, "steady", Some(State::Unknown)));
        });
    }
}

#[test]
fn growth_or_a_request_that_hangs_breaks_guarantee_8() {
    assert_breaks(&[8], |history| history.lives[0].peak_bytes = 1 << 30);
    assert_breaks(&[8], |history| {
        history.lives[0].meters.push(Meter { buffered: 3_000_000, ..Meter::default() })
    });
    assert_breaks(&[8], |history| history.writes[3].exchange.span = span(3000, 60_000));
}

#[test]
fn a_stored_address_or_a_strange_connection_breaks_guarantee_9() {
    assert_breaks(&[9], |history| history.leaks.extend(["Valkey".into()]));
    assert_breaks(&[9], |history| history.services.clear());
}

#[test]
fn a_request_that_a_rolling_restart_fails_is_named() {
    assert_breaks(&[AVAILABILITY], |history| add(history, visit(21_000, Route::Balancer, "steady", None)));
}
