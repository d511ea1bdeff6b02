mod blocks;

use std::ops::ControlFlow;
use std::sync::Arc;

use blocks::FirstSampled;
use clifford_sim::sliced::Simd;
use ntk_engines::Form;
use qnn_circuit::{Init, Model};
use qntk_kernel::MatRef;
use qntk_kernel::context::{Context, Progress};

use crate::diagnosis::groups;

use crate::job::Job;
use crate::planner::estimates;
use crate::run::identity;
use crate::task::Setup;
use crate::{
    Checkpoint, Diagnosis, Draws, Error, Estimate, Method, PauliFeatures, Result, Run, Settings,
};

/// A model and the settings by which its kernel is computed. Inputs are the rows of a matrix.
///
/// The work runs on the current rayon pool.
#[derive(Clone, Debug)]
pub struct Estimator {
    model: Arc<Model>,
    setup: Setup,
    first_sampled: FirstSampled,
}

impl Estimator {
    /// An estimator of this model's kernel.
    pub fn new(model: impl Into<Arc<Model>>, settings: Settings) -> Self {
        Self {
            model: model.into(),
            setup: Setup::new(settings),
            first_sampled: FirstSampled::default(),
        }
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.setup.settings
    }

    /// The outputs that its kernel has for each input. They are [the model's](Model::outputs), unless
    /// the [centre](Settings::centre) gives those of a readout.
    pub fn outputs(&self) -> usize {
        let given = self.settings().last_layer(&self.model).ok().and_then(|layer| layer.outputs());
        given.unwrap_or(self.model.outputs())
    }

    /// A hash of the model, the start, the seed, these `inputs` and any `other` numbers, by which a saved
    /// job is known again. It is the same on every machine, unless the circuit has an encoder in Rust.
    ///
    /// # Errors
    /// If such an encoder does not take the inputs.
    pub fn fingerprint(&self, inputs: MatRef<'_, f64>, other: &[f64]) -> Result<[u8; 32]> {
        identity::of_job(&self.model, self.settings(), inputs, other)
    }

    /// The resources of its jobs.
    pub fn context(&self) -> &Context {
        &self.setup.context
    }

    /// What is left of those for the work that follows an `estimate`, while that is held.
    pub fn context_beside(&self, estimate: &Estimate) -> Context {
        // The inputs are held as they were read, and once more side by side.
        let inputs = 2 * size_of::<f64>() * estimate.inputs() * self.model.features();
        self.context().beside(estimate.bytes() + inputs as u64)
    }

    /// The same model with other settings. The context stays, but for its memory.
    #[must_use]
    pub fn with_settings(mut self, settings: Settings) -> Self {
        self.setup.context = self.setup.context.with_memory(settings.memory);
        (self.setup.settings, self.first_sampled) = (settings, FirstSampled::default());
        self.setup.draws = Arc::default();
        self
    }

    /// The same model, which makes these [`draws`](Estimate::draws) of one of its estimates again. Its
    /// settings show those of the group of outputs with the most samples.
    #[must_use]
    pub fn repeating(self, draws: &[Draws]) -> Self {
        let mut settings = self.settings().clone();
        let effort = |draws: &&Draws| (draws.samples, draws.method != Method::Exact);
        draws
            .iter()
            .rev()
            .max_by_key(effort)
            .into_iter()
            .for_each(|most| most.apply_to(&mut settings));
        let mut repeating = self.with_settings(settings);
        repeating.setup.draws = draws.into();
        repeating
    }

    /// The estimator of a fit to these `training` rows. They alone steer what is drawn, so with a given
    /// method and samples the kernel is one function, on whichever rows it is asked for. Put them first
    /// among the inputs.
    ///
    /// On many rows the kernel is then held as explicit features, whatever the encoding.
    #[must_use]
    pub fn anchored_to(mut self, training: MatRef<'_, f64>) -> Self {
        (self.setup.anchor, self.first_sampled) =
            (Some(Arc::new(training.to_owned())), FirstSampled::default());
        self
    }

    /// Holds the kernel of a fit as features even on few rows, as conjugate gradients need it.
    #[doc(hidden)]
    #[must_use]
    pub fn with_features(mut self) -> Self {
        self.setup.form = Form::Features;
        self
    }

    /// The estimator of one network: its kernel is the empirical NTK at these parameters, and its
    /// mean that network's output. If they are only the circuit's, a readout is still averaged over.
    #[must_use]
    pub fn at(self, theta: Vec<f64>) -> Self {
        let mut settings = self.settings().clone().with_init(Init::Normal(0.0)).with_centre(theta);
        settings.families.clear();
        self.with_settings(settings)
    }

    /// Runs its jobs in this context, which other jobs may share. Its memory takes the place of
    /// [`Settings::memory`].
    #[must_use]
    pub fn with_context(mut self, context: Context) -> Self {
        self.setup.settings.memory = context.memory().limit();
        self.setup.context = context;
        self
    }

    /// Gives its context a [callback](Context::with_progress), which hears of every stage and may
    /// cancel the work.
    #[must_use]
    pub fn with_progress(
        mut self,
        callback: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.setup.context = self.setup.context.with_progress(callback);
        self
    }

    /// Makes `sample` take Algorithm 1's own samples by one sweep each, even where paths would
    /// serve, and `exact` its plain table of pairs. For tests and benchmarks.
    #[doc(hidden)]
    #[must_use]
    pub fn with_sweep(self) -> Self {
        Self { setup: Setup { without_paths: true, ..self.setup }, ..self }
    }

    /// Chooses the instruction set. For tests.
    #[doc(hidden)]
    #[must_use]
    pub fn with_simd(self, simd: Simd) -> Self {
        Self { setup: Setup { simd, ..self.setup }, ..self }
    }

    /// The kernel at these inputs. A model without data takes one row of no columns.
    ///
    /// # Errors
    /// If the settings or inputs are bad, the method does not suit the circuit, or the work would
    /// pass a limit.
    pub fn estimate(&self, inputs: MatRef<'_, f64>) -> Result<Estimate> {
        self.estimate_from(inputs, None)
    }

    /// Begins a run of a fixed number of samples, or towards an epsilon, that can be split and saved.
    /// [`Method::Auto`](crate::Method::Auto) chooses among the methods that sample.
    ///
    /// # Errors
    /// As [`estimate`](Self::estimate), and [`Error::Setting`] for the exact method or a precision.
    pub fn start(&self, inputs: MatRef<'_, f64>) -> Result<Run> {
        let job = Job::for_saving(&self.model, &self.setup, inputs)?;
        if self.settings().precision.is_some() {
            let cause = "a shard, or a run by itself, cannot aim at a precision; give a number of \
                         samples";
            return Err(Error::Setting(cause.into()));
        }
        Ok(self.for_saving(Run::start(job)?, inputs))
    }

    /// The part of an [`estimate`](Self::estimate) that can be split and saved, for
    /// [`estimate_from`](Self::estimate_from) to go on from.
    ///
    /// Where the settings fix the samples, that is all of them. Where they [aim](Settings::aim) at
    /// a precision, it is the first samples, since the rest has a budget of half a minute. There is
    /// no run for a start with no spread, nor if those samples would take long and are not needed, nor for a fit
    /// that needs features in place of sums.
    ///
    /// # Errors
    /// As [`estimate`](Self::estimate), and [`Error::Setting`] if the named method takes no samples.
    pub fn first_run(&self, inputs: MatRef<'_, f64>) -> Result<Option<Run>> {
        if self.settings().aim().is_some() && estimates::ends_in_features(&self.job(inputs)?) {
            return Ok(None);
        }
        let job = Job::for_saving(&self.model, &self.setup, inputs)?;
        Ok(estimates::first_run(&job)?.map(|run| self.for_saving(run, inputs)))
    }

    /// The [`estimate`](Self::estimate), which does not take again the samples that a `checkpoint`
    /// holds. If it samples, it does so by the checkpoint's method.
    ///
    /// ```
    /// use ntk_estimate::qnn_circuit::{Model, ansatz, pauli::PauliSum};
    /// use ntk_estimate::{Estimator, Method, Settings, qntk_kernel};
    ///
    /// let circuit = ansatz::brickwork(4, 2, ansatz::Encoding::Basis)?;
    /// let settings = Settings::default().with_method(Method::Sample).with_precision(0.002);
    /// let estimator = Estimator::new(Model::new(circuit, PauliSum::sum_z(4))?, settings);
    /// let inputs = qntk_kernel::rows(&[0.0, 1.0, 1.0, 0.0], 4)?;
    ///
    /// let mut checkpoint = None;
    /// if let Some(mut run) = estimator.first_run(inputs)? {
    ///     while run.advance()? {}
    ///     checkpoint = Some(run.checkpoint());
    /// }
    /// let estimate = estimator.estimate_from(inputs, checkpoint)?;
    /// assert_eq!(estimate.matrices()?, estimator.estimate(inputs)?.matrices()?);
    /// # Ok::<(), ntk_estimate::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`estimate`](Self::estimate) and [`Run::resume`].
    pub fn estimate_from(
        &self,
        inputs: MatRef<'_, f64>,
        checkpoint: Option<Checkpoint>,
    ) -> Result<Estimate> {
        let (job, begun) = self.resumed(inputs, checkpoint)?;
        estimates::estimate(&job, begun)
    }

    /// Whether the network can be trained: its light cones, and each parameter's gradient variance.
    ///
    /// # Errors
    /// As [`estimate`](Self::estimate).
    pub fn diagnose(&self, inputs: MatRef<'_, f64>) -> Result<Diagnosis> {
        if !self.model.is_plain() {
            return Ok(self.estimate_and_diagnose(inputs)?.1);
        }
        let job = self.job(inputs)?;
        let by = estimates::engine_of(&job.tasks[0])?;
        crate::diagnosis::task::diagnose(by, &job.tasks[0], self.model.parameters())
    }

    /// Both the [`estimate`](Self::estimate) and the [diagnosis](Self::diagnose), which share work.
    ///
    /// # Errors
    /// As [`estimate`](Self::estimate).
    pub fn estimate_and_diagnose(&self, inputs: MatRef<'_, f64>) -> Result<(Estimate, Diagnosis)> {
        let job = self.job(inputs)?;
        let (estimate, engines) = estimates::with_engines(&job)?;
        let diagnosis = groups::of_job(&job, &engines, estimate.method())?;
        Ok((estimate, diagnosis))
    }

    /// What `solve` makes of an estimate. Beside its result it may give a factor by which the
    /// errors should be smaller. If the settings leave the precision to `auto`, it then gets a finer
    /// estimate, as long as the budget buys one.
    ///
    /// # Errors
    /// Those of `solve` and of [`estimate_from`](Self::estimate_from).
    pub fn refining<T, E: From<Error>>(
        &self,
        inputs: MatRef<'_, f64>,
        checkpoint: Option<Checkpoint>,
        solve: impl FnMut(Estimate) -> Result<(T, Option<f64>), E>,
    ) -> Result<T, E> {
        let (job, begun) = self.resumed(inputs, checkpoint)?;
        estimates::refining(&job, begun, solve)
    }

    /// Explicit features with ΦΦᵀ = K, for any encoding.
    ///
    /// The `examples` stand for the inputs: they show which letters the encoding can give an expectation,
    /// and steer what is drawn. The map then takes any input of their kind.
    ///
    /// # Errors
    /// [`Error::NoFeatures`] if the method has none for this circuit, or the model has several observables,
    /// a readout or a bias, and otherwise as [`estimate`](Self::estimate).
    pub fn feature_map(&self, examples: MatRef<'_, f64>) -> Result<PauliFeatures> {
        if !self.model.is_plain() {
            let cause = "a feature map is of one observable, with no readout or bias; make one for \
                         each observable, or use the kernel matrix";
            return Err(Error::NoFeatures(cause.into()));
        }
        PauliFeatures::new(&self.setup, self.clone(), examples)
    }

    fn for_saving(&self, run: Run, inputs: MatRef<'_, f64>) -> Run {
        run.for_saving(identity::input_hash(&self.model, self.settings(), inputs))
    }

    /// The job, and its run if there is a checkpoint of that.
    fn resumed(
        &self,
        inputs: MatRef<'_, f64>,
        checkpoint: Option<Checkpoint>,
    ) -> Result<(Job, Option<Run>)> {
        let Some(checkpoint) = checkpoint else { return Ok((self.job(inputs)?, None)) };
        let mut job = Job::for_saving(&self.model, &self.setup, inputs)?;
        let mut run = self.for_saving(estimates::start_pilot(&job)?, inputs);
        // A run of the kernel alone on the same rows serves a fit too.
        if !run.is_of(&checkpoint)
            && let Some(unanchored) = job.unanchored.clone()
        {
            let plain = self.for_saving(estimates::start_pilot(&unanchored)?, inputs);
            if plain.is_of(&checkpoint) {
                (job, run) = (*unanchored, plain);
            }
        }
        Ok((job, Some(run.resume(checkpoint)?.unsaved())))
    }

    fn job(&self, inputs: MatRef<'_, f64>) -> Result<Job> {
        Job::new(&self.model, &self.setup, inputs)
    }
}
