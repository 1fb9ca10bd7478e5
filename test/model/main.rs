//! The model check: every order of a reconcile's requests, users' edits and faults, within bounds.
//!
//! The decisions and the record are the product's own. Kubernetes, AWS and the loop that carries
//! decisions out are modelled. `MODEL_BOUND` is how many edits, incidents in AWS and faults one
//! run may have in all.

#![allow(
    clippy::expect_used,
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]
#![allow(
    clippy::option_option,
    reason = "a read is not made yet, or has failed, or has an answer"
)]

mod aws;
mod calls;
mod controller;
mod decisions;
mod memo;
mod promises;
mod rollouts;
mod scenarios;
mod world;

use stateright::{Checker, HasDiscoveries, Model, Path, Property};

use crate::aws::NAMESPACES;
use crate::controller::{Fault, Reconcile};
use crate::promises::{History, Promise, ROUNDS};
use crate::rollouts::Progress;
use crate::scenarios::Scenario;
use crate::world::{Edit, Incident, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Reconcile(usize),
    Request(Option<Fault>),
    User {
        who: usize,
        edit: Edit,
        watch_lags: bool,
    },
    Aws(Incident),
    Crash,
    ReadsLag,
    WatchesCatchUp,
    LateCallArrives,
    SettleTimePasses,
    Progress(Progress),
}

fn bound() -> u8 {
    std::env::var("MODEL_BOUND").map_or(4, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("MODEL_BOUND must be a number"))
    })
}

impl Event {
    /// How much of the bound it takes.
    fn cost(self) -> u8 {
        match self {
            Self::User { watch_lags, .. } => 1 + u8::from(watch_lags),
            Self::Request(Some(_)) | Self::Aws(_) | Self::Crash | Self::ReadsLag => 1,
            _ => 0,
        }
    }
}

impl Model for Scenario {
    type State = World;
    type Action = Event;

    fn init_states(&self) -> Vec<World> {
        let is_managed =
            self.files[0].is_some_and(|it| it.spec.0.get("computeResources").is_some());
        let rolls_out = self.files[0].is_some_and(|it| it.settings().blue_green);
        let mut world = World {
            // A rollout has many more steps, between any two of which something can happen.
            budget: bound().saturating_sub(if rolls_out { 2 } else { 0 }),
            is_managed,
            history: self
                .files
                .map(|file| file.map(History::of).unwrap_or_default()),
            objects: [0, 1]
                .map(|who| self.files[who].filter(|_| !self.edits[who].contains(&Edit::Create))),
            ..World::default()
        };
        let existing = self.existing.map(|resource| world.aws.add(resource));
        world.aws.queue = existing.filter(|_| is_managed);
        world.aws.place_jobs();
        vec![world]
    }

    fn actions(&self, world: &World, events: &mut Vec<Event>) {
        if world.broken.is_some() {
            return;
        }
        events.extend([
            Event::WatchesCatchUp,
            Event::LateCallArrives,
            Event::SettleTimePasses,
        ]);
        if world.is_managed && world.reconcile.is_none_or(|it| it.turns_to_aws()) {
            events.extend(Progress::ALL.map(Event::Progress));
        }
        events.extend([Event::Crash, Event::ReadsLag]);
        match &world.reconcile {
            None => events.extend([0, 1].map(Event::Reconcile)),
            Some(reconcile) => {
                events.push(Event::Request(None));
                events.extend(
                    reconcile
                        .faults()
                        .iter()
                        .map(|fault| Event::Request(Some(*fault))),
                );
            }
        }
        events.extend(self.incidents.iter().copied().map(Event::Aws));
        for (who, edits) in self.edits.into_iter().enumerate() {
            for &edit in edits {
                events.extend([false, true].map(|watch_lags| Event::User {
                    who,
                    edit,
                    watch_lags,
                }));
            }
        }
        events.retain(|event| event.cost() <= world.budget);
    }

    fn next_state(&self, before: &World, event: Event) -> Option<World> {
        let (mut world, kind) = (before.clone(), self.kind);
        match event {
            Event::Reconcile(who) => world.begin_reconcile(kind, who)?,
            Event::Request(fault) => world.step(fault)?,
            Event::User {
                who,
                edit,
                watch_lags,
            } => world.edit(self, who, edit, watch_lags)?,
            Event::Aws(incident) => world.happen(kind, incident)?,
            Event::Crash => world.crash(),
            Event::ReadsLag => drop(world.lagging_aws.get_or_insert(before.aws)),
            Event::WatchesCatchUp => world.catch_up(),
            Event::LateCallArrives => world.deliver(kind),
            Event::SettleTimePasses => world.pass_settle_time(kind)?,
            Event::Progress(progress) => world.progress(progress),
        }
        if world == *before {
            return None;
        }
        world.budget -= event.cost();
        Some(world)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        fn keeps(world: &World, promise: Promise) -> bool {
            world.broken != Some(promise)
        }
        vec![
            Property::always("adoption writes nothing", |_, world| {
                keeps(world, Promise::AdoptionWritesNothing)
            }),
            Property::always("nothing is destroyed by accident", |_, world| {
                keeps(world, Promise::NothingIsDestroyedByAccident)
            }),
            Property::always("a job runs once", |_, world| {
                keeps(world, Promise::AJobRunsOnce)
            }),
            Property::always("a namespace cannot harm another", |_, world| {
                keeps(world, Promise::ANamespaceCannotHarmAnother)
            }),
            Property::always(
                "all converges once the faults stop",
                |scenario: &Self, world: &World| world.converges(scenario.kind),
            ),
            // Without this, a model in which the controller did nothing would pass.
            Property::sometimes("an object is synced", |_, world: &World| {
                world.shown[0].is_some_and(|it| it.is_synced)
            }),
        ]
    }
}

fn trace(scenario: &Scenario, path: Path<World, Event>) -> String {
    let mut lines = Vec::new();
    for (mut world, event) in path.into_vec() {
        let mut log =
            |who: usize, request: String| lines.push(format!("  {}: {request}", NAMESPACES[who]));
        match (event, world.reconcile) {
            (Some(Event::Request(fault)), Some(reconcile)) => {
                let fault = fault
                    .map(|fault| format!("{fault:?} as it "))
                    .unwrap_or_default();
                log(reconcile.seen.who.into(), fault + &reconcile.describe());
            }
            (Some(event), _) => lines.push(format!("{event:?}")),
            (None, _) if world.broken.is_some() => {}
            (None, _) => {
                world = world.calmed();
                let mut log = |who, reconcile: &Reconcile| log(who, reconcile.describe());
                (0..ROUNDS).find_map(|_| world.run_round(scenario.kind, &mut log));
                lines.push(format!("At last: {:?}, {:?}", world.shown, world.aws));
            }
        }
    }
    lines.join("\n")
}

fn check(name: &str, scenario: Scenario) {
    let checker = scenario
        .checker()
        .finish_when(HasDiscoveries::AnyFailures)
        .spawn_bfs()
        .join();
    let mut discoveries = checker.discoveries();
    let is_alive = discoveries.remove("an object is synced").is_some();
    if let Some((promise, path)) = discoveries.into_iter().next() {
        panic!(
            "It is not true that {promise}:\n{}",
            trace(checker.model(), path)
        );
    }
    assert!(is_alive, "no object ever became synced");
    println!(
        "{name}: {} states, up to {} steps deep",
        checker.unique_state_count(),
        checker.max_depth()
    );
}

macro_rules! checks {
    ($($scenario:ident)*) => {$(
        #[test]
        fn $scenario() {
            check(stringify!($scenario), scenarios::$scenario());
        }
    )*};
}

checks! {
    submitting_a_job adopting_a_job creating_an_environment revising_a_definition
    cancelling_a_job cancelling_a_watched_job
    creating_what_it_may_adopt filling_in_a_spec replacing_a_filled_in_spec
    adopting_with_a_spec creating_one_name_twice
    claiming_an_adopted_environment claiming_what_was_only_watched claiming_an_adopted_job
    denying_a_job denying_an_environment
    refreshing_in_place rolling_out_edits rolling_out_bad_edits
    rolling_out_a_refresh rolling_out_what_was_adopted
}
