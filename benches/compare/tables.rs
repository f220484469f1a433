//! Measures the selected rows, and prints each as soon as it is known.

use crate::action::Action;
use crate::fixtures::{Shape, TENFOLD, USUAL};
use crate::scene::Stage;
use crate::{Options, commands, footprint, targets};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs that fill the caches, and are not counted.
const WARM_UP: usize = 2;

struct Row {
    /// Its first cells, which the filter looks at.
    name: String,
    measure: Box<dyn Fn(&mut Stage<'_>) -> String>,
}

/// Returns whether every selected row could be measured.
pub fn print_all(options: &Options) -> bool {
    let runs = options.runs.into();
    let tables = [
        (
            "targets",
            "Command | Repository | Ours, ms | Baseline | Baseline, ms | Ratio | At most | Target",
            against_git(runs),
        ),
        (
            "footprint",
            "Measure | Repository | Figure | At most | Target",
            counted(),
        ),
        (
            "tenfold",
            "Command | Usual size, ms | Ten times that, ms | Ratio",
            at_two_sizes(runs),
        ),
    ];
    let mut stage = Stage::new(options);
    let mut selected = 0;
    let mut failed = 0;
    for (title, header, mut rows) in tables {
        rows.retain(|row| {
            options
                .filter
                .iter()
                .all(|word| format!("{title} {}", row.name).contains(word))
        });
        selected += rows.len();
        if !rows.is_empty() && !options.list {
            println!(
                "\n| {header} |\n|{}",
                " --- |".repeat(header.split('|').count())
            );
        }
        for Row { name, measure } in rows {
            if options.list {
                println!("{title}: {name}");
                continue;
            }
            let cells = match catch_unwind(AssertUnwindSafe(|| measure(&mut stage))) {
                Ok(cells) => cells,
                // The panic has said why, and the other rows are still worth having.
                Err(_) => {
                    failed += 1;
                    "**could not be measured**".into()
                }
            };
            println!("| {name} | {cells} |");
        }
    }
    if selected == 0 {
        eprintln!("No row has all of those words; --list names the rows.");
    }
    selected > 0 && failed == 0
}

fn against_git(runs: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for comparison in targets::all() {
        let (ours, shape) = comparison.ours;
        let (baseline, baseline_shape) = comparison.baseline;
        rows.push(Row {
            name: format!("`{}` | {}", ours.name, shape.name),
            measure: Box::new(move |stage| {
                let sides = [(&ours, shape), (&baseline, baseline_shape)];
                let [time, baseline_time] = medians(stage, sides, runs);
                let ratio = time / baseline_time;
                format!(
                    "{time:.1} | {} | {baseline_time:.1} | {ratio:.2} | {}",
                    baseline.name,
                    verdict(ratio, comparison.target)
                )
            }),
        });
    }
    rows
}

fn counted() -> Vec<Row> {
    let row = |count: footprint::Count| Row {
        name: format!("{} | {}", count.name, count.shape.name),
        measure: Box::new(move |stage| {
            let figure = (count.take)(&stage.fresh(count.shape));
            let rounded = (figure * 10.0).round() / 10.0;
            format!("{rounded} | {}", verdict(figure, count.limit))
        }),
    };
    footprint::all().into_iter().map(row).collect()
}

fn at_two_sizes(runs: usize) -> Vec<Row> {
    let row = |action: Action| Row {
        name: format!("`{}`", action.name),
        measure: Box::new(move |stage| {
            let [usual, tenfold] = medians(stage, [(&action, USUAL), (&action, TENFOLD)], runs);
            format!("{usual:.1} | {tenfold:.1} | {:.1}", tenfold / usual)
        }),
    };
    commands::all().into_iter().map(row).collect()
}

fn verdict(figure: f64, limit: f64) -> String {
    format!(
        "{limit} | {}",
        if figure <= limit { "met" } else { "**missed**" }
    )
}

/// The median time of each side, in milliseconds. The sides take turns, so that a busy moment costs
/// both alike.
fn medians(stage: &mut Stage<'_>, sides: [(&Action, Shape); 2], runs: usize) -> [f64; 2] {
    let [(one, one_shape), (other, other_shape)] = sides;
    let scene = stage.fresh(one_shape);
    let other_scene = if other_shape == one_shape {
        scene.clone()
    } else {
        stage.fresh(other_shape)
    };
    let mut sides = [(one, scene, Vec::new()), (other, other_scene, Vec::new())];
    for _ in 0..WARM_UP + runs {
        for (action, scene, times) in &mut sides {
            times.push(action.time(scene));
        }
    }
    sides.map(|(_, _, mut times)| {
        let counted = &mut times[WARM_UP..];
        counted.sort();
        let median = (counted[(runs - 1) / 2] + counted[runs / 2]) / 2;
        median.as_secs_f64() * 1000.0
    })
}
