//! Memory follows the code, not the run. These fill the process's rows, so they have one to themselves.

use timeit_core::{measure, section, snapshot, timeit_all};

#[test]
fn call_paths_past_the_limit_share_rows_and_lose_no_call() {
    macro_rules! doubling {
        ($last:ident) => {
            #[timeit_all]
            fn $last() {}
        };
        ($name:ident $next:ident $($rest:ident)*) => {
            #[timeit_all]
            fn $name() {
                $next();
                $next();
            }
            doubling!($next $($rest)*);
        };
    }
    doubling!(a b c d e f g h i j k l m n o p q r last);
    let ((), profile) = measure(a);
    assert_eq!(profile.find("last").map(|row| row.calls()).sum::<u64>(), 1 << 18);
    assert!(profile.rows().len() < 400_000 && profile.rows().any(|row| row.is_overflow()));
    assert!(profile.table().max_depth(1).to_string().contains("too many call paths"));
}

#[test]
fn labels_past_the_limit_share_a_row_and_lose_no_call() {
    let ((), profile) = measure(|| (0..300_000).for_each(|n| drop(section(format!("item {n}")))));
    assert_eq!(profile.rows().skip(1).map(|row| row.calls()).sum::<u64>(), 300_000);
    assert!(profile.rows().len() < 251_000 && profile.rows().any(|row| row.is_overflow()));
}

#[test]
fn ended_threads_of_one_name_share_an_entry() {
    #[timeit_all]
    fn brief() {}
    timeit_core::report_at_exit(false);
    for _ in 0..500 {
        std::thread::Builder::new().name("brief".into()).spawn(brief).unwrap().join().unwrap();
    }
    let profile = snapshot();
    let parts = profile.threads().filter(|(name, _)| *name == "brief");
    let calls: Vec<u64> = parts.map(|(_, part)| part.get(&["brief"]).unwrap().calls()).collect();
    assert_eq!(calls, [500]);
}
