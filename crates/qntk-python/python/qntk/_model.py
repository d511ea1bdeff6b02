"""A circuit and an observable, from text, files, Qiskit or PennyLane."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import zip_longest
from types import MappingProxyType
from typing import Any

import numpy as np

from . import _files, _native, _observables, _settings, _tables, _versions, _weights
from ._errors import Error, recording, warn
from ._kinds import is_a, is_network
from ._naming import Naming
from ._nesting import Nesting
from ._pennylane.torch_functions import as_tensors
from ._reports import EvaluateReport, Floats
from ._settings import Options, Settings, Tables, numbered, real, text, texts, whole

_NUMBERED = re.compile(r"\w+(\[\d+\])?")


class Model:
    """A circuit and an observable, read once. It stands for both in any job, and it pickles.

    Args:
        circuit: OpenQASM text, a path, a Qiskit QuantumCircuit, a PennyLane QNode or a function
            that calls one, or Qiskit Machine Learning's
            EstimatorQNN, SamplerQNN, VQC or VQR. The last two bring their own start, which a
            job's `init` overrules.
        observable: Text such as "0.5 Z0 X2" or "sum-z", a path, a Qiskit SparsePauliOp or a
            PennyLane operator. A list of those, or "each-z", gives the circuit several outputs.
            A QNode or a network brings its own.
        X: For a QNode that takes data, some input rows. They give the shape of `x`. Complex rows
            make the amplitudes of any circuit complex.
        columns: The columns of a table that hold the data, in order, by name or by position.
        data: The family of symbols that holds data. All others are trainable. For a QNode, the
            name of the argument that is the data.
        train_rotations: Make a parameter of each rx, ry and rz whose angle is a number, but no
            multiple of π/2.
        keep_t_angles: Keep the multiples of π/4 fixed too.
        amplitudes: The qubits that start with each row as their amplitudes, normalised and padded
            with zeros, as numbers or as text such as "0-5". The first is the lowest bit.
        noise: Text such as "depolarizing:0.01" or "damping:0.02@1q", or a list of such. For a
            Qiskit circuit it may be an Aer NoiseModel. A QNode brings its own channels too.
        bias: Add a trainable constant, from 0, to each output.
        readout: End in a trainable linear layer from the observables to the outputs.
        weight_shape: For a QNode, the shape of the weights. For several
            arrays, a dict from the names of their arguments to their shapes.

    Attributes:
        qasm: The circuit in OpenQASM.
        observable: The observable as text, or a list if there are several.
        parameter_names: The circuit's trainable parameters, in order and as you named them.
        feature_names: The data symbols of `qasm`, in the order of the columns.
        bias, readout: Whether it has those, as given or as read from a QNode.

    Raises:
        Error: If either cannot be read, or nothing is trainable.
    """

    __module__ = "qntk"

    # For pickles that were made without it.
    _amplitudes: str | None = None
    _keep_t_angles = _is_network = bias = readout = False
    _chosen: tuple[str, ...] = ()
    _noise: tuple[str, ...] = ()
    _origins: Mapping[int, str] = MappingProxyType({})
    # The user's name for each symbol that `qasm` spells in another way.
    _spellings: Mapping[str, str] = MappingProxyType({})
    # A QNode's arguments, its names for a readout and a bias, and the shape of its rows.
    _shapes: Mapping[str, tuple[int, ...]] = MappingProxyType({})
    _own_readout: tuple[str, ...] = ()
    _own_biases: tuple[str, ...] = ()
    _row_shape: tuple[int, ...] = ()
    _nesting = Nesting.ROW
    # That of a network's outputs for one row.
    _output_shape: tuple[int, ...] = ()
    # The length of the tuple that a QNode returns, if it returns one.
    _measurements = 0
    # Qiskit's parameters by their names. They are not pickled, so that a pickle needs no Qiskit.
    _parameters: Mapping[str, Any] = MappingProxyType({})
    # The distribution and the centre from which a VQC or a VQR starts.
    _start: tuple[str, list[float] | None] | None = None
    # The warnings of its reading, which every result repeats.
    _warnings: tuple[dict[str, str], ...] = ()

    def __init__(
        self,
        circuit: Any,
        observable: Any = None,
        X: Any = None,
        *,
        columns: str | Iterable[str | int] | None = None,
        data: str = "x",
        train_rotations: bool = False,
        keep_t_angles: bool = False,
        amplitudes: str | Iterable[int] | None = None,
        noise: Any = None,
        bias: bool = False,
        readout: bool = False,
        weight_shape: Any = None,
    ) -> None:
        self.bias, self.readout = bool(bias), bool(readout)
        noise_model = noise if is_a(noise, "qiskit_aer", "NoiseModel") else None
        if noise is not None and noise_model is None:
            self._noise = tuple(texts("noise", noise))
        if amplitudes is not None:
            self._amplitudes = numbered("a qubit of the amplitudes", amplitudes)
            self._amplitudes += " complex" if np.iscomplexobj(X) else ""
        self._chosen = _tables.choice(columns)
        if keep_t_angles and not train_rotations:
            raise Error("keep_t_angles limits train_rotations; pass that too, or leave it out")
        self._data, self._train_rotations = text("data", data), bool(train_rotations)
        self._keep_t_angles = bool(keep_t_angles)
        self._translated = not isinstance(circuit, str | os.PathLike)
        self._is_qnode = is_a(circuit, "pennylane", "QNode") or (
            callable(circuit) and weight_shape is not None
        )
        self._is_network = is_network(circuit)
        self._path: str | None = None
        if (self._is_qnode or self._is_network) and (
            observable is not None
            or train_rotations
            or amplitudes is not None
            or (self._is_network and data != "x")
        ):
            raise Error(
                "a QNode or a network says itself what is measured, data and trainable; "
                "leave out observable, data, train_rotations and amplitudes"
            )
        is_qiskit = self._is_network or is_a(circuit, "qiskit", "QuantumCircuit")
        if noise_model is not None and not is_qiskit:
            raise Error("a NoiseModel needs a Qiskit circuit; give that, or the noise as text")
        if weight_shape is not None and not self._is_qnode:
            raise Error("weight_shape is for a PennyLane QNode; leave it out")
        with recording() as given:
            if self._is_qnode:
                self._data = "x"
                examples = None if X is None else _tables.examples("X", X, self._chosen)
                with as_tensors(is_a(X, "torch", "Tensor")):
                    self._read_qnode(circuit, examples, weight_shape, data)
            elif is_qiskit:
                self._read_qiskit(circuit, observable, noise_model, np.iscomplexobj(X))
            else:
                self._read_text(circuit, observable)
            for kind, message in self._native.warnings:
                warn(kind, message)
        self._warnings = tuple(given)
        if self._data != "x" and not self.feature_names:
            warn("no-effect", f"data={data!r} matches no input symbol, so all are trainable")

    def _read_text(self, circuit: Any, observable: Any) -> None:
        if self._translated:
            raise TypeError(
                "a circuit is OpenQASM text, a path, a Qiskit QuantumCircuit or network, or a "
                f"PennyLane QNode, and this is {type(circuit).__name__}"
            )
        if isinstance(circuit, str) and (";" in circuit or "\n" in circuit or not circuit):
            qasm = circuit
        else:
            self._path, qasm = os.fspath(circuit), _files.read_text(circuit)
        self.qasm: str = qasm
        self.observable: str | list[str] = _observables.one_or_all(_observables.texts(observable))
        self._parse()
        # An export leaves out a device's idle qubits, so the observable may have more.
        for each in filter(_observables.is_qiskits, _observables.listed(observable)):
            if each.num_qubits < self.qubits:
                raise _observables.other_width(each, self.qubits)

    def _read_qiskit(
        self, circuit: Any, observable: Any, noise_model: Any, is_complex: bool
    ) -> None:
        _versions.require("qiskit")
        from ._qiskit.circuit import Translation, warn_of_layout
        from ._qiskit.verification import verify

        # The text of each of Qiskit's operators, or of each output of a network.
        measured: list[tuple[str, Any]]
        if self._is_network:
            _versions.require("qiskit_machine_learning")
            from ._qiskit.networks import read_network, read_start

            translation, written, self._nesting = read_network(circuit, noise_model)
            self._start, measured = read_start(circuit), [(each, None) for each in written]
            self._output_shape = tuple(getattr(circuit, "neural_network", circuit).output_shape)
        else:
            for each in filter(_observables.is_qiskits, _observables.listed(observable)):
                if each.num_qubits != circuit.num_qubits:
                    raise _observables.other_width(each, circuit.num_qubits)
            translation, written = (
                Translation(circuit, noise_model=noise_model),
                _observables.texts(observable),
            )
            pairs = zip(written, _observables.listed(observable), strict=True)
            measured = [(own, each) for own, each in pairs if _observables.is_qiskits(each)]
            warn_of_layout(circuit)
        self.observable = _observables.one_or_all(written)
        self.qasm, self._origins = translation.qasm, translation.origins
        self._spellings = {name: symbol.name for name, symbol in translation.symbols.items()}
        self._parameters = {symbol.name: symbol for symbol in translation.symbols.values()}
        self._parse()
        translation.check_amplitudes(self.feature_names)
        verify(translation, self._data, circuit if self._is_network else None, measured)
        if is_complex and translation.amplitudes:
            self.qasm = translation.with_complex_amplitudes(self._data)
            self._parse()

    def _read_qnode(self, qnode: Any, examples: Any, weight_shape: Any, data: str) -> None:
        _versions.require("pennylane")
        from ._pennylane.device import warn_of_device
        from ._pennylane.qnode import Translation
        from ._pennylane.verification import verify

        translation = Translation(qnode, examples, weight_shape, data)
        layer = translation.layer
        self.qasm, self.observable = translation.qasm, _observables.one_or_all(layer.observables)
        self.bias, self.readout = (
            self.bias or bool(layer.biases),
            self.readout or bool(layer.weights),
        )
        self._spellings, self._origins = translation.spellings, translation.origins
        self._shapes, self._nesting = translation.shapes, translation.nesting
        self._measurements = translation.measurements if qnode is translation.qnode else 0
        self._own_readout = tuple(self._spelled(name) for own in layer.weights for name in own)
        self._own_biases = tuple(map(self._spelled, layer.biases))
        self._row_shape = () if examples is None else examples.shape[1:]
        self._parse()
        verify(translation, lambda qasm: self._read(qasm, ()))
        warn_of_device(translation.qnode)

    def _parse(self) -> None:
        read = self._read(self.qasm, self._noise)
        # A pickle brings its own list.
        if not hasattr(self, "parameter_names"):
            self.parameter_names = [self._spelled(name) for name in read.parameter_names]
        self.feature_names = read.feature_names
        # Columns are matched by the numbers in these names, so an odd one stays as it was read.
        features = [
            self._spelled(name) if _NUMBERED.fullmatch(self._spelled(name)) else name
            for name in read.feature_names
        ]
        self._native = read.completed(self.parameter_names, features, self.readout, self.bias)

    @property
    def _naming(self) -> Naming:
        return Naming(
            self.parameter_names,
            self._native.observables if self.readout else 0,
            self.bias,
            self._shapes,
            self._own_readout,
            self._own_biases,
            self._parameters,
        )

    def _best(self, name: str, weights: Any, *, one_network: bool = False) -> list[float]:
        return _weights.best(name, weights, self._native, self._naming, one_network=one_network)

    def _spelled(self, symbol: str) -> str:
        return self._spellings.get(symbol, symbol)

    def _read(self, qasm: str, noise: Iterable[str]) -> _native.Model:
        with self._explaining():
            return _native.Model(
                qasm,
                _observables.listed(self.observable),
                self._data,
                self._train_rotations,
                self._amplitudes,
                self._keep_t_angles,
                list(noise),
            )

    @property
    def qubits(self) -> int:
        """The number of qubits."""
        return self._native.qubits

    def value(self, x: Any, theta: Any, **options: Any) -> Any:
        """The observable's expectation for one row or a matrix of rows, at the parameters `theta`.

        Several observables give one more axis. A readout and a bias are part of it if `theta` has
        their weights too, as a row of `TrainReport.theta` does. `options` such as `simulator`,
        `words` and `precision` are those of `evaluate`. A result for which Pauli words were dropped
        comes with a QntkWarning that gives its error.
        """
        report, shape = self._evaluate(x, theta, options, gradient=False)
        return report.values.reshape(shape) if shape else report.values.item()

    def gradient(self, x: Any, theta: Any, **options: Any) -> Floats:
        """The derivative of `value` by each parameter, along a last axis in their order."""
        report, shape = self._evaluate(x, theta, options, gradient=True)
        return np.reshape(np.asarray(report.gradients), (*shape, -1))

    def _evaluate(
        self, x: Any, theta: Any, options: Any, *, gradient: bool
    ) -> tuple[EvaluateReport, tuple[int, ...]]:
        """The report, and the shape of its values with no axis for one row or one observable."""
        for name in options.keys() & _READING.keys():
            raise TypeError(f"unexpected keyword argument {name!r}; give it to Model()")
        is_complex, shape = self._native.is_complex, np.shape(x)
        width = self._native.width and self._native.width // (2 if is_complex else 1)
        # One row may be an image.
        is_table = len(shape) > 1 and (math.prod(shape[1:]) == width or np.size(x) != width)
        one_row = () if is_table else _tables.as_table("x", np.reshape(x, (1, -1)), is_complex)
        rows = self._rows("x", x) if is_table else _tables.numbers("x", one_row)
        settings = _settings.settings(options)
        if not is_table and settings.threads is None:
            settings = settings._replace(threads=self._native.threads())
        numbers = self._best("theta", theta)
        model = self._native if len(numbers) > len(self.parameter_names) else self._native.bare()
        with self._explaining():
            native = _native.evaluate(model, settings, rows, numbers, gradient, False)
        report = EvaluateReport(native)
        if report.words is not None and not report.warnings:
            error = report.gradient_error if gradient else report.simulation_error
            warn(
                "truncated",
                f"Pauli propagation kept only {report.words} words at a time, and errs by about "
                f"{error:.1e}; qntk.evaluate gives that error in place of this warning",
            )
        outputs = report.values.shape[1]
        return report, (len(rows),) * is_table + (outputs,) * (outputs > 1)

    def __getstate__(self) -> dict[str, Any]:
        return {
            key: value for key, value in vars(self).items() if key not in ("_native", "_parameters")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._parse()

    def __repr__(self) -> str:
        return (
            f"<qntk.Model: {self.qubits} qubits, {len(self.feature_names)} features, "
            f"{len(self.parameter_names)} parameters>"
        )

    @property
    def _family(self) -> str:
        """A QNode or a network takes its data by position, whatever the columns are called."""
        return "" if self._is_qnode or self._is_network else self._data

    def _started(self, settings: Settings, weights: Any = None) -> Settings:
        """The settings with the model's own start, unless `init` has one for all parameters.

        Any `weights` are the one point at which a kernel is taken.
        """
        if settings.init is not None:
            settings = settings._replace(init=list(map(self._naming.standard_init, settings.init)))
        if weights is not None:
            check_has_no_start(settings)
            one_point = self._best("weights", weights, one_network=True)
            return settings._replace(init=["normal:0"], centre=one_point)
        if settings.given_centre is not None:
            centre = self._best("centre", settings.given_centre)
            settings = settings._replace(centre=centre, given_centre=None)
        families = settings.init or []
        if self._start is None or any("=" not in each for each in families):
            return settings
        init, point = self._start
        if point is None:
            return settings._replace(init=[init, *families])
        if families:
            raise Error(
                "init names only some families, and the network has an initial_point for all; "
                'add a distribution for the rest, such as "normal:0", and give centre='
            )
        if settings.centre is not None:
            if len(settings.centre) < len(point):
                raise Error(f"centre has {len(settings.centre)} numbers; give {len(point)}")
            point = [sum(each) for each in zip_longest(point, settings.centre, fillvalue=0.0)]
        return settings._replace(init=[init], centre=point)

    def _with_columns(self, predictor: _native.Predictor, train: Any) -> bytes:
        """A saved predictor, with a record of how its training table was read."""
        train = _tables.as_table("train", train, self._native.is_complex)
        header, width = _tables.header(train), _tables.width("train", train)
        data, _ = self._native.columns(self._family, header, width, None, list(self._chosen))
        return predictor.with_columns(self._family, header, width, data).to_bytes()

    def _columns(
        self, name: str, header: list[str] | None, width: int, first: list[str] | None = None
    ) -> list[int]:
        """The column of each data symbol. `first` is the header of the table that came first."""
        if width and self._native.width == 0:
            raise Error(
                f"{name} has {width} columns, but the circuit has 0 symbols of the family "
                f"{self._data}; name the data's family with data="
            )
        try:
            columns, warnings = self._native.columns(
                self._family, header, width, first, list(self._chosen)
            )
        except Error as error:
            raise Error(f"{name}: {error}") from None
        for warning in warnings:
            warn("unused-column" if len(columns) < width else "column-order", f"{name}: {warning}")
        return columns

    def _rows(self, name: str, table: Any, like: Any = None) -> Floats:
        """Input rows in the order of the data symbols. `like` is the table that came first."""
        features = self._native.width
        if table is None:
            if features is None:
                raise Error(f"the circuit starts from amplitudes; give their rows as {name}")
            if features:
                raise Error(f"the circuit takes {features} columns of data; give them as {name}")
            return np.empty((1, 0))
        table = _tables.as_table(name, table, self._native.is_complex)
        header, width = _tables.header(table), _tables.width(name, table)
        return _tables.select(name, table, self._columns(name, header, width, _tables.header(like)))

    def _split(
        self, train: Any, labels: Any, test: Any, test_labels: Any, classes: _tables.Classes | None
    ) -> Tables:
        """The rows and labels of a job. Without `test` it has no test rows."""
        read = classes.names if classes else _tables.values
        x = self._rows("train", train)
        y = x[:0] if test is None else self._rows("test", test, like=train)
        test_labels = _tables.in_order_of(labels, test_labels)
        truth = None if test_labels is None else read("test_labels", test_labels)
        return Tables(x, read("labels", labels), y, truth)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Adds to an error the file that it is about, or the gate in place of a line of ours."""
        try:
            yield
        except Error as error:
            if error.line is not None and self._path is not None:
                error.args = (f"{self._path}: {error}",)
            elif error.line is not None:
                error.args = (re.sub(r"\b(on )?line (\d+)", self._origin, str(error)),)
            raise

    def _origin(self, mention: re.Match[str]) -> str:
        origin = self._origins.get(int(mention[2]))
        return mention[0] if origin is None else f"at {origin}" if mention[1] else origin


# The keywords of a job that go to `Model`, with their defaults.
_READING = {
    "columns": None,
    "data": "x",
    "train_rotations": False,
    "keep_t_angles": False,
    "amplitudes": None,
    "noise": None,
    "bias": False,
    "readout": False,
    "weight_shape": None,
}


def check_has_no_start(settings: Settings) -> None:
    """Refuses what would draw parameters, beside weights that give them."""
    if settings.init is not None or settings.given_centre is not None:
        raise Error("weights= gives all parameters; leave out init= and centre=")


def as_model(circuit: Any, observable: Any, X: Any, options: Options) -> Model:
    """The model that a job's arguments describe."""
    reading: dict[str, Any] = {
        name: options.get(name, default) for name, default in _READING.items()
    }
    if not isinstance(circuit, Model):
        return Model(circuit, observable, X, **reading)
    given = [
        name
        for name, default in _READING.items()
        if (reading[name] is not None if default is None else reading[name] != default)
    ]
    if observable is not None or given:
        keywords = ", ".join(given) or "the observable"
        raise Error(
            f"a Model has its observable and has been read; give {keywords} to Model(), "
            "and None as the observable here"
        )
    return circuit


def ansatz(
    name: str, *, qubits: int, depth: int, encoding: str | None = None, scale: float | None = None
) -> str:
    """A ready-made circuit in OpenQASM 3, with one column of data for each qubit.

    Args:
        name: "brickwork", "hardware-efficient" or "real-amplitudes".
        qubits: The number of qubits.
        depth: The number of entangling layers. There is one more layer of rotations.
        encoding: "basis" for rx(pi*x), the default; "angle" for ry(x); "reuploading" for rx(x)
            before every layer; or "zz" for a linear ZZ feature map with two repetitions.
        scale: The factor on real-valued data, as in ry(scale*x).
    """
    scale = None if scale is None else real("scale", scale)
    return _native.ansatz(name, whole("qubits", qubits), whole("depth", depth), encoding, scale)
