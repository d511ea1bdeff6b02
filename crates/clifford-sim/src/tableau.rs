use pauli::{Bits, PauliString, PauliSum, PauliWord, Phase};
use serde::{Deserialize, Serialize};

use crate::{Clifford, Error};

/// A Clifford operation Q on n qubits, up to a global phase, held as the images QPQ† of the 2n
/// generators Z₀, …, Zₙ₋₁, X₀, …, Xₙ₋₁. It takes n²/2 bytes.
///
/// Image k is i^(d_k) (−1)^(h_k) τ_(c_k), which gives the paper's [`c`](Self::c), [`d`](Self::d)
/// and [`h`](Self::h). Serde stores the list of images, and checks it on the way back.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "Vec<PauliString>", try_from = "Vec<PauliString>")]
pub struct Tableau {
    images: Vec<PauliString>,
}

impl Tableau {
    /// The operation that does nothing.
    pub fn identity(qubits: usize) -> Self {
        let unit = |k| {
            let mut a = Bits::repeat(false, 2 * qubits);
            a.set(k, true);
            from_vector(&a)
        };
        Self { images: (0..2 * qubits).map(unit).collect() }
    }

    /// The product of a circuit's steps, given earliest first.
    ///
    /// # Errors
    /// [`Error::Pauli`] if a step acts outside the register.
    pub fn from_circuit(qubits: usize, steps: &[Clifford]) -> Result<Self, Error> {
        let mut tableau = Self::identity(qubits);
        steps.iter().rev().try_for_each(|step| tableau.prepend(step))?;
        Ok(tableau)
    }

    /// The operation with these [`images`](Self::images).
    ///
    /// # Errors
    /// [`Error::Images`] unless they are 2n Hermitian strings on n qubits that commute as the
    /// generators do.
    pub fn from_images(images: Vec<PauliString>) -> Result<Self, Error> {
        let (count, qubits) = (images.len(), images.len() / 2);
        let name = |k| if k < qubits { format!("Z{k}") } else { format!("X{}", k - qubits) };
        let refuse = |cause| Err(Error::Images(cause));
        if let Some(width) = images.iter().map(PauliString::qubits).find(|n| 2 * n != count) {
            return refuse(format!("{width} qubit(s) need {} images, not {count}", 2 * width));
        }
        for (k, image) in images.iter().enumerate() {
            if image.sign().re() == 0.0 {
                return refuse(format!("that of {} must have the sign + or -", name(k)));
            }
            if let Some(j) = (0..k).find(|&j| images[j].commutes_with(image) == (j + qubits == k)) {
                let relation = if j + qubits == k { "anticommute" } else { "commute" };
                return refuse(format!("those of {} and {} must {relation}", name(j), name(k)));
            }
        }
        Ok(Self { images })
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.images.len() / 2
    }

    /// The images of every Z, and then of every X. The first half stabilizes Q|0…0⟩.
    pub fn images(&self) -> &[PauliString] {
        &self.images
    }

    /// The columns c_k of the symplectic matrix C, each with its Z half first.
    pub fn c(&self) -> Vec<Bits> {
        self.images.iter().map(vector).collect()
    }

    /// The vector d, which is diag(CᵀUC) since the images are Hermitian (4.30).
    pub fn d(&self) -> Bits {
        self.images.iter().map(PauliString::delta).collect()
    }

    /// The vector h.
    pub fn h(&self) -> Bits {
        self.images.iter().map(PauliString::epsilon).collect()
    }

    /// Makes `step` the first to act: Q becomes QG. Only the images of its qubits change, so this
    /// is faster than [`append`](Self::append).
    ///
    /// # Errors
    /// [`Error::Pauli`] if the step acts outside the register. The tableau is then unchanged.
    pub fn prepend(&mut self, step: &Clifford) -> Result<(), Error> {
        self.check_fits(step)?;
        let generators = |q| [(q, PauliWord::z(q)), (self.qubits() + q, PauliWord::x(q))];
        let mut changes = Vec::new();
        for (k, mut word) in step.qubits().flat_map(generators) {
            let sign = step.image(&mut word);
            let mut image = self.push(&PauliString::from_word(&word, self.qubits())?);
            image *= sign;
            changes.push((k, image));
        }
        changes.into_iter().for_each(|(k, image)| self.images[k] = image);
        Ok(())
    }

    /// Makes `step` the last to act: Q becomes GQ.
    ///
    /// # Errors
    /// [`Error::Pauli`] if the step acts outside the register. The tableau is then unchanged.
    pub fn append(&mut self, step: &Clifford) -> Result<(), Error> {
        self.check_fits(step)?;
        for image in &mut self.images {
            let mut part = PauliWord::new(step.qubits().map(|q| (q, image.letter(q))))?;
            *image *= step.image(&mut part);
            step.qubits().try_for_each(|qubit| image.set(qubit, part.letter(qubit)))?;
        }
        Ok(())
    }

    /// The operation that does `self` and then `later`.
    ///
    /// # Errors
    /// [`Error::Width`] if the two differ in their qubits.
    pub fn then(&self, later: &Self) -> Result<Self, Error> {
        self.check_width(later.qubits())?;
        Ok(Self { images: self.images.iter().map(|image| later.push(image)).collect() })
    }

    /// Q†.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let generators = Self::identity(self.qubits()).images;
        Self { images: generators.iter().map(|generator| self.pull(generator)).collect() }
    }

    /// QPQ†, by (4.31).
    ///
    /// # Errors
    /// [`Error::Width`] if the string has another number of qubits.
    pub fn image(&self, string: &PauliString) -> Result<PauliString, Error> {
        self.check_width(string.qubits()).map(|()| self.push(string))
    }

    /// Q†PQ.
    ///
    /// # Errors
    /// [`Error::Width`] if the string has another number of qubits.
    pub fn preimage(&self, string: &PauliString) -> Result<PauliString, Error> {
        self.check_width(string.qubits()).map(|()| self.pull(string))
    }

    /// ⟨0…0|Q†OQ|0…0⟩, the observable's value in the stabilizer state that Q prepares (4.34).
    ///
    /// # Errors
    /// [`Error::Pauli`] if a term acts outside the register.
    pub fn expectation(&self, observable: &PauliSum) -> Result<f64, Error> {
        observable.terms().iter().try_fold(0.0, |sum, (coefficient, word)| {
            let term = PauliString::from_word(word, self.qubits())?;
            Ok(sum + coefficient * self.pull(&term).expectation())
        })
    }

    /// (4.31): the product of the images whose bit is set in the string's vector. Lemma 4 supplies
    /// the quadratic term of the sign, one factor at a time.
    fn push(&self, string: &PauliString) -> PauliString {
        let mut image = PauliString::identity(self.qubits());
        image *= Phase::power(usize::from(string.delta()) + 2 * usize::from(string.epsilon()));
        let (z, x) = self.images.split_at(self.qubits());
        for (half, bits) in [(z, string.z_bits()), (x, string.x_bits())] {
            bits.iter_ones().for_each(|qubit| image *= &half[qubit]);
        }
        image
    }

    /// Q†PQ holds Z_q if P anticommutes with the image of X_q, and the other way round. Pushing
    /// those letters forward again gives P but for the phase.
    fn pull(&self, string: &PauliString) -> PauliString {
        let (z, x) = self.images.split_at(self.qubits());
        let clashes = x.iter().chain(z).map(|image| !image.commutes_with(string));
        let mut preimage = from_vector(&clashes.collect());
        preimage *= string.sign() * self.push(&preimage).sign().conj();
        preimage
    }

    fn check_width(&self, found: usize) -> Result<(), Error> {
        let expected = self.qubits();
        if found == expected { Ok(()) } else { Err(Error::Width { expected, found }) }
    }

    fn check_fits(&self, step: &Clifford) -> Result<(), Error> {
        Ok(step.qubits().try_for_each(|qubit| PauliWord::z(qubit).check_fits(self.qubits()))?)
    }
}

/// The a = (v, w) of a string.
fn vector(string: &PauliString) -> Bits {
    string.z_bits().into_iter().chain(string.x_bits()).collect()
}

/// τ_a.
fn from_vector(a: &Bits) -> PauliString {
    let (z, x) = a.split_at(a.len() / 2);
    PauliString::from_parts(false, false, &z.to_bitvec(), &x.to_bitvec())
        .expect("a vector has two equal halves")
}

impl From<Tableau> for Vec<PauliString> {
    fn from(tableau: Tableau) -> Self {
        tableau.images
    }
}

impl TryFrom<Vec<PauliString>> for Tableau {
    type Error = Error;

    fn try_from(images: Vec<PauliString>) -> Result<Self, Error> {
        Self::from_images(images)
    }
}
