//! What holds of any stream.

use fastrand::Rng;

use super::*;

fn any_tool(rng: &mut Rng) -> Value {
    let load = rng.choice(["upfront", "deferred", "threshold", "unknown", "excluded"]).unwrap();
    let size = rng.u64(4..3000);
    let tool = tool(&format!("s{}/t{}", rng.u8(..3), rng.u8(..20)), size, load);
    estimated(tool, size - rng.u64(..2), size + rng.u64(..2))
}

fn any_stream(rng: &mut Rng) -> Vec<Value> {
    let share = json!({"threshold_share": rng.f64() / 50.0});
    let mut records = vec![with(posture("threshold"), share), any_tool(rng)];
    records.extend((0..rng.u8(..12)).map(|_| any_tool(rng)));
    records.push(estimated(item("agent", "a", 50), 50, 50));
    records.extend((rng.u8(..4) == 0).then(|| server("dead", "failed")));
    rng.shuffle(&mut records);
    records
}

fn any_unit(rng: &mut Rng) -> &'static str {
    rng.choice(["claude", "o200k", "utf16", "chars4"]).unwrap()
}

#[test]
fn rows_add_up_to_the_totals() {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(5));
    for _ in 0..150 {
        let outcome =
            judge_in(&scratch, &any_stream(&mut rng), &format!("--unit {}", any_unit(&mut rng)));
        let costs = outcome.all("cost");
        let sum = |field| costs.iter().map(|cost| cost[field].as_u64().unwrap()).sum::<u64>();
        assert_eq!(["per_request", "fully_loaded"].map(sum), totals(&outcome));
    }
}

#[test]
fn adding_a_tool_never_turns_a_fully_loaded_failure_into_a_pass() {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(6));
    let mut failures = 0;
    for _ in 0..100 {
        let (mut records, unit) = (any_stream(&mut rng), any_unit(&mut rng));
        let [_, total] = totals(&judge_in(&scratch, &records, &format!("--unit {unit}")));
        let flags = format!("--unit {unit} --max {}", total - rng.u64(..20));
        let before = judge_in(&scratch, &records, &flags).code;
        records.push(any_tool(&mut rng));
        let after = judge_in(&scratch, &records, &flags).code;
        assert!(before == Some(0) || (after != Some(0) && (before != Some(1) || after == before)));
        failures += u32::from(before == Some(1));
    }
    assert!(failures > 50);
}

#[test]
fn the_increase_is_the_difference_of_the_totals() {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(7));
    for _ in 0..60 {
        let unit = any_unit(&mut rng);
        let [before, now] = ["--save", "--baseline"].map(|flag| {
            let mut records = any_stream(&mut rng);
            records.retain(|record| record["kind"] != "server");
            judge_in(&scratch, &records, &format!("--unit {unit} {flag} base")).exits(0)
        });
        let [paid, whole] = [0, 1].map(|at| totals(&now)[at] as i64 - totals(&before)[at] as i64);
        assert_eq!(
            now.one("total")["increase"],
            json!({"on_use": 0, "per_request": paid, "fully_loaded": whole})
        );
    }
}
