//! What an agent's event calls for: a brief, a look at the files, a word about usage, a handoff.

use serde::{Deserialize, Serialize};

/// What happens by itself near a usage limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AutoMode {
    Off,
    /// Tells the agent, once in each window.
    #[default]
    Suggest,
    /// Hands off and pushes.
    Enforce,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    SessionStart,
    /// A prompt, or a status line. It comes often, and nothing has been edited.
    Passing,
    ToolUsed,
    /// The context is about to be compacted, or has been.
    Compaction,
    /// The turn or the session is over, well or badly.
    Stop,
}

/// An event, in terms that are the same for every host.
#[derive(Clone, Copy, Debug)]
pub struct Occasion {
    pub stage: Stage,
    /// Whether the host passes our answer to the model.
    pub reaches_model: bool,
    pub compacts: bool,
    pub context_tokens: Option<u64>,
    pub rate_limited: bool,
}

/// What is remembered of a session's context.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Context {
    context_tokens: Option<u64>,
    /// It was compacted, and the brief has not been given since.
    is_owed_brief: bool,
}

/// What has been done about one usage window that is nearly full.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Alarm {
    was_announced: bool,
    was_enforced: bool,
}

/// What to do now.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Due {
    pub brief: bool,
    /// The place among the alarms of the window to tell the agent about.
    pub announcement: Option<usize>,
    pub handoff: bool,
    /// Whether to scan the worktree and autosave.
    pub save: bool,
}

/// `alarms` are those of the windows that have reached the threshold. `awaits_edit` says that there
/// is no task yet, so any tool may have made the edit that starts one.
pub fn decide(
    occasion: Occasion,
    mode: AutoMode,
    awaits_edit: bool,
    context: &mut Context,
    alarms: Vec<&mut Alarm>,
) -> Due {
    let mut due = Due::default();
    // A context only grows, until it is compacted.
    let has_shrunk = occasion
        .context_tokens
        .zip(context.context_tokens)
        .is_some_and(|(now, before)| now < before / 4 * 3);
    context.context_tokens = occasion.context_tokens.or(context.context_tokens);
    context.is_owed_brief |= occasion.compacts || has_shrunk;
    due.brief =
        occasion.stage == Stage::SessionStart || (occasion.reaches_model && context.is_owed_brief);
    context.is_owed_brief &= !due.brief;

    let enforces = mode == AutoMode::Enforce;
    due.handoff = enforces && occasion.rate_limited;
    for (place, alarm) in alarms.into_iter().enumerate() {
        if mode != AutoMode::Off && occasion.reaches_model && !alarm.was_announced {
            alarm.was_announced = true;
            due.announcement.get_or_insert(place);
        }
        // Work goes on after the first handoff, so each later stop brings it up to date.
        if enforces && (!alarm.was_enforced || occasion.stage == Stage::Stop) {
            alarm.was_enforced = true;
            due.handoff = true;
        }
    }

    due.save = due.brief
        || due.handoff
        || match occasion.stage {
            Stage::Passing => false,
            Stage::ToolUsed => awaits_edit,
            Stage::SessionStart | Stage::Compaction | Stage::Stop => true,
        };
    due
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::testing::seeded;
    use proptest::prelude::*;

    fn at(stage: Stage) -> Occasion {
        Occasion {
            stage,
            reaches_model: true,
            compacts: false,
            context_tokens: None,
            rate_limited: false,
        }
    }

    #[test]
    fn a_compaction_is_followed_by_one_brief_that_the_model_can_hear() {
        let mut context = Context::default();
        let mut briefs =
            |occasion| decide(occasion, AutoMode::Off, false, &mut context, Vec::new()).brief;
        assert!(!briefs(Occasion {
            compacts: true,
            reaches_model: false,
            ..at(Stage::Compaction)
        }));
        assert!(briefs(at(Stage::Passing)));
        assert!(!briefs(at(Stage::Passing)));
    }

    #[test]
    fn a_tool_is_followed_by_a_scan_only_while_there_is_no_task() {
        let saves = |awaits_edit| {
            decide(
                at(Stage::ToolUsed),
                AutoMode::Suggest,
                awaits_edit,
                &mut Context::default(),
                Vec::new(),
            )
            .save
        };
        assert_eq!((saves(true), saves(false)), (true, false));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_full_window_is_announced_once_and_only_enforce_hands_off(
            stages in prop::collection::vec(
                prop::sample::select(vec![Stage::Passing, Stage::ToolUsed, Stage::Stop]),
                1..12,
            ),
            mode in prop::sample::select(vec![AutoMode::Off, AutoMode::Suggest, AutoMode::Enforce]),
        ) {
            let mut context = Context::default();
            let mut alarm = Alarm::default();
            let mut announcements = 0;
            for (number, stage) in stages.into_iter().enumerate() {
                let due = decide(at(stage), mode, false, &mut context, vec![&mut alarm]);
                announcements += usize::from(due.announcement.is_some());
                let is_time = number == 0 || stage == Stage::Stop;
                prop_assert_eq!(due.handoff, mode == AutoMode::Enforce && is_time);
                prop_assert!(due.save || !due.handoff);
            }
            prop_assert_eq!(announcements, usize::from(mode != AutoMode::Off));
        }
    }
}
