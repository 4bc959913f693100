use underfoot_core::{Confusion, ExpectedAccuracy, Novelty, Progress, Smoothing, Temperature};
use underfoot_dense::vector::{argmax, median, quantile};
use underfoot_dense::{Projection, Table};
use underfoot_lapsvm::LapSvm;

use super::examples::Selection;
use super::expected::{self, Tally};
use super::filter::JumpMeter;
use super::spectral::{Spectral, class_metric};
use super::validation::{Outcome, Validation};
use super::waveform::Design;
use crate::ranges::evenly_spaced;
use crate::saved::{Doubt, Filter, Tempering, Tracking, Waveform};
use crate::training_set::TrainingSet;
use crate::tuning::expected::{EDGE_ROWS, LABEL_REACH};
use crate::tuning::filter::*;
use crate::tuning::novelty::*;
use crate::tuning::online::*;
use crate::tuning::waveform as shape;
use crate::{Error, Idea, TerrainParams, scale};

/// The stages of a model that follow its standardizer, and how they did on held-out stretches.
pub(crate) struct Stages {
    pub projection: Option<Projection>,
    pub svm: LapSvm<usize>,
    pub least_similarity: f32,
    pub waveform: Option<Waveform>,
    pub tracking: Option<Tracking>,
    pub temperature: Temperature,
    /// The accuracy with the best guesses behind it, or else the classes that could not be tested.
    pub held_out: Result<(ExpectedAccuracy, Confusion), Vec<usize>>,
}

/// The examples of the robot's model, and the settings that did best on held-out stretches of them.
pub(crate) struct Learner<'a> {
    set: &'a TrainingSet<'a>,
    selection: Selection,
    validation: Validation,
    slow: Projection,
    /// The map under which the classes differ most.
    pub metric: Projection,
    filter: Filter,
    /// Only if the waveform helps.
    design: Option<Design>,
}

impl<'a> Learner<'a> {
    /// `targets` holds the class to learn from each moving frame, if any. Every class must be among them.
    pub(crate) fn new(
        set: &'a TrainingSet<'a>,
        slow: &Projection,
        targets: &[Option<usize>],
        params: &TerrainParams,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let selection = Selection::new(set, targets, params, progress)?;
        let trial = selection.all.select(&selection.trial);
        let slow = if params.uses(Idea::SlowMetric) { slow.leading(SLOW_DIRECTIONS) } else { slow.clone() };
        let slow_points = slow.apply(&trial.features)?;
        let mut jumps = JumpMeter::new(slow_points.width(), BASELINE_RATE);
        let usual_jump = scale::typical(slow_points.rows().filter_map(|point| jumps.measure(point)));
        let (validation, metric) = rayon::join(
            || Validation::new(trial, slow_points, set, params, progress),
            || class_metric(&selection.all, set, params),
        );
        let (mut validation, metric) = (validation?, metric?);

        let attempt =
            |validation: &Validation, share: f32, evidence: f32, dwell: f64| -> Result<(f32, Filter), Error> {
                let filter =
                    filter(evidence / validation.margin(share), dwell, usual_jump, params.uses(Idea::ChangeDetection));
                Ok((validation.error(filter, share)?, filter))
            };
        // A setting must do clearly better than the plainer one before it, since held-out errors are noisy.
        let beats = |error: f32, before: f32, share: f32| error + CLEAR_GAIN < share * before;
        let mut error = attempt(&validation, 0.0, TRIAL_EVIDENCE, TRIAL_DWELL)?.0;
        let mut design = None;
        if params.uses(Idea::Waveform) && (set.has_gait() || error > shape::LEAST_ERROR) {
            let tried = Design::new(&validation.trial, set, params, progress)?;
            validation.add_waveform(&tried)?;
            let shaped = attempt(&validation, shape::SHARE, TRIAL_EVIDENCE, TRIAL_DWELL)?.0;
            if beats(shaped, error, shape::ERROR_SHARES[usize::from(set.has_gait())]) {
                (design, error) = (Some(tried), shaped);
            }
        }
        let share = if design.is_some() { shape::SHARE } else { 0.0 };
        // The more often single frames are wrong, the more of them it takes to change the class.
        let evidence = (EVIDENCE_GAIN * (error.recip() - 1.0).ln()).clamp(EVIDENCES[0], EVIDENCES[1]);
        let mut best = attempt(&validation, share, evidence, DWELLS[0])?;
        for &dwell in &DWELLS[1..] {
            let next = attempt(&validation, share, evidence, dwell)?;
            best = if beats(next.0, best.0, CLEARLY_BETTER) { next } else { best };
        }
        Ok(Self { set, selection, validation, slow, metric, filter: best.1, design })
    }

    pub(crate) fn finish(&self) -> Result<Stages, Error> {
        let (set, Selection { all, trial, .. }) = (self.set, &self.selection);
        let landmarks = (set.labelled.len() / ROWS_A_LANDMARK).clamp(LANDMARKS[0], LANDMARKS[1]);
        let fit_waveform = |design: &Design| -> Result<Waveform, Error> {
            let examples: Vec<_> = trial.iter().map(|&example| all.classes[example]).enumerate().collect();
            Ok(design.stage(design.fit(&examples, all.class_count, shape::RIDGE)?, shape::SHARE))
        };
        let (spectral, waveform) = rayon::join(
            || Spectral::fit(all, self.metric.clone(), landmarks, set),
            || self.design.as_ref().map(fit_waveform).transpose(),
        );
        let (Spectral { projection, svm, prototypes }, waveform) = (spectral?, waveform?);

        let mut tracking = Tracking {
            slow: self.slow.clone(),
            filter: self.filter,
            novelty: Novelty::new(prototypes, 1.0),
            novelty_memory: MEMORY,
            drops_stale_averages: true,
            most_unlabelled: (all.class_count > set.classes.len()).then_some(MOST_UNLABELLED),
            tempering: Tempering { usual: 1.0, power: 0.0, most: MOST_TEMPERED },
            doubt: None,
        };
        let outcomes = self.validation.replay(&tracking, waveform.as_ref().map_or(0.0, |stage| stage.share))?;
        let temperature = self.calibrate(&mut tracking, &outcomes)?;
        let held_out = self.score(&tracking, &outcomes)?;
        Ok(Stages {
            projection: Some(projection),
            svm,
            least_similarity: 0.0,
            waveform,
            tracking: Some(tracking),
            temperature,
            held_out,
        })
    }

    /// Sets the limit for `unknown`, and how confidence falls short of it.
    fn calibrate(&self, tracking: &mut Tracking, outcomes: &[Outcome]) -> Result<Temperature, Error> {
        let (trial, classes) = (&self.validation.trial, self.set.classes.len());
        let lasting = || outcomes.iter().map(|outcome| outcome.lasting_novelty);
        let usual = scale::typical(lasting());
        let spread = quantile(lasting(), SPREAD_QUANTILE).map_or(1.0, |high| high / usual);
        let mut stretches = vec![0.0f32; trial.class_count];
        trial.by_stretch().iter().for_each(|stretch| stretches[trial.classes[stretch.start]] += 1.0);
        // A few stretches show little of how a ground varies, and a gait varies from day to day.
        let few = 1.0 + FEW_STRETCHES / median(stretches[..classes].iter().copied()).unwrap_or(1.0).powi(2);
        let allowance = if self.set.has_gait() { few * GAIT_ALLOWANCE } else { few };
        let multiple = LIMIT.at(spread).clamp(LIMIT_MULTIPLES[0], LIMIT_MULTIPLES[1]);
        tracking.novelty.limit = usual * multiple * allowance;
        tracking.tempering = Tempering { usual, power: TEMPERING_POWER, most: MOST_TEMPERED };
        let even_at = usual * EVEN_MULTIPLES[usize::from(self.set.has_gait())] / few.sqrt();
        tracking.doubt = Some(Doubt { least: self.set.doubt(), even_at, power: DOUBT_POWER, most: MOST_DOUBT });

        let sample = || evenly_spaced(outcomes.len(), CALIBRATION_ROWS).map(|at| &outcomes[at]);
        let tempered = |outcome: &Outcome| {
            let divisor = tracking.tempering.divisor(outcome.novelty);
            Vec::from_iter(outcome.log_odds.iter().map(|log| log / divisor))
        };
        let logs = Table::new(sample().flat_map(tempered).collect(), classes)?;
        let fitted = Temperature::fit(&logs, &Vec::from_iter(sample().map(|outcome| trial.classes[outcome.example])))?;
        let temperature = (fitted.value() / TEMPERATURE_DIVISOR).max(LEAST_TEMPERATURE);
        Ok(Temperature::try_from(temperature).unwrap_or(fitted))
    }

    /// Counts the held-out examples beside the user's labels, whose class is known and not only inferred.
    fn score(
        &self,
        tracking: &Tracking,
        outcomes: &[Outcome],
    ) -> Result<Result<(ExpectedAccuracy, Confusion), Vec<usize>>, Error> {
        let (set, trial) = (self.set, &self.validation.trial);
        let (mut tallies, mut pairs) = (vec![Vec::<Tally>::new(); set.classes.len()], Vec::new());
        for stretch in outcomes.chunk_by(|a, b| trial.stretches[a.example] == trial.stretches[b.example]) {
            let [first, last] = [0, stretch.len() - 1].map(|at| trial.rows[stretch[at].example]);
            let (class, mut tally) = (trial.classes[stretch[0].example], (0, 0));
            // The frames at its ends may lie across a change of ground, and have no one class.
            let edge = EDGE_ROWS.min(stretch.len() / 4);
            for outcome in &stretch[edge..stretch.len() - edge] {
                let row = trial.rows[outcome.example];
                let near = set.labels_in(row.saturating_sub(LABEL_REACH).max(first)..(row + LABEL_REACH).min(last) + 1);
                if near.iter().any(|given| given.class == class) {
                    let is_known =
                        tracking.novelty.is_familiar(outcome.lasting_novelty) && outcome.unlabelled <= MOST_UNLABELLED;
                    let guess = argmax(&outcome.log_odds);
                    tally = (tally.0 + usize::from(is_known && guess == class), tally.1 + 1);
                    pairs.push((class, guess));
                }
            }
            tallies[class].extend((tally.1 > 0).then_some(tally));
        }
        let untested: Vec<usize> = (0..tallies.len()).filter(|&class| tallies[class].len() < 2).collect();
        if !untested.is_empty() {
            return Ok(Err(untested));
        }
        let given =
            || set.labelled.iter().filter_map(|given| Some((given.class, trial.rows.binary_search(&given.row).ok()?)));
        let overruled = given().filter(|&(class, example)| trial.classes[example] != class).count();
        let overruled = overruled as f64 / given().count().max(1) as f64;
        let inferred = 1.0 - set.labelled.len() as f64 / set.moving.height() as f64;
        let expected =
            expected::accuracy(&tallies, overruled, inferred / f64::from(set.labels_a_class()), set.has_gait());
        Ok(Ok((expected, Confusion::new(set.classes.clone(), pairs)?)))
    }
}

fn filter(gain: f32, dwell: f64, usual_jump: f32, heeds_jumps: bool) -> Filter {
    Filter {
        gain,
        most_evidence: MOST_EVIDENCE,
        smoothing: Smoothing::new(dwell, 1.0).expect("positive times"),
        baseline_rate: BASELINE_RATE,
        usual_jump,
        jump_power: if heeds_jumps { JUMP_POWER } else { 0 },
        most_odds: MOST_ODDS,
        recent_rate: RECENT_RATE,
        full_jump: FULL_JUMP,
        switch_rate: SWITCH_RATE,
        catch_up: 1.0,
        noise_distance: NOISE_DISTANCE,
    }
}
