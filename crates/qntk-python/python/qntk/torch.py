"""A quantum network as a layer of Torch, at any width."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import cloudpickle
import numpy as np
from numpy.typing import NDArray

try:
    import torch
except ImportError as cause:
    raise ImportError("qntk.torch needs PyTorch; run: pip install torch") from cause

from . import _native, _settings
from ._errors import Error, warn
from ._kinds import is_a, is_network
from ._model import Model, as_model
from ._naming import FLAT, FLAT_AGAIN, element_names
from ._nesting import Nesting
from ._pennylane.torch_functions import as_tensors
from ._reports import Floats

if TYPE_CHECKING:
    from ._pennylane.in_torch import Constants

__all__ = ["Layer"]

_SIMULATION = ("simulator", "words", "precision", "memory", "threads")
_READING = ("data", "train_rotations", "keep_t_angles", "amplitudes", "noise")

_Start = Callable[[torch.Tensor], torch.Tensor] | torch.Tensor | NDArray[Any]


class Layer(torch.nn.Module):
    """From a batch of rows to a network's outputs, with gradients by its weights and its input.

    `Layer(qnode, weight_shapes, init_method)` stands in for PennyLane's `TorchLayer`, with the same
    parameters and outputs. The QNode is read at the first call, and again if the kind of the rows
    or a tensor in its surroundings changes. `Layer(network, initial_weights)` stands in for
    Qiskit's `TorchConnector`. Any other circuit has the one parameter `weight`, as that does.

    It computes in double precision on the processor, and answers in the type and on the device of
    its input. There are no second derivatives.

    Args:
        circuit, observable: As for `Model`, which may stand for both.
        weight_shape: For a QNode, a dict from its arguments to their shapes. It may take the place
            of the observable. A shape of 1 is a number.
        init_method: A function of `torch.nn.init`, or a dict from the parameters to such functions
            or to tensors. By default a QNode's are uniform on [0, 2π), and others on [-1, 1).
        options: `simulator`, `words`, `precision`, `memory` and `threads` as for `evaluate`, and
            `data`, `train_rotations`, `keep_t_angles`, `amplitudes` and `noise` as for `Model`.

    Attributes:
        model: The circuit as it was read, or None before a QNode's first call.
    """

    def __init__(
        self,
        circuit: Any = None,
        observable: Any = None,
        init_method: _Start | Mapping[str, _Start] | None = None,
        *,
        weight_shape: Any = None,
        **options: Any,
    ) -> None:
        super().__init__()
        circuit = options.pop("qnode", options.pop("neural_network", circuit))
        weight_shape = options.pop("weight_shapes", weight_shape)
        if isinstance(observable, Mapping):
            observable, weight_shape = None, observable
        elif is_network(circuit) and isinstance(observable, np.ndarray | torch.Tensor):
            observable, init_method = None, observable
        init_method = options.pop("initial_weights", init_method)
        for name in options.keys() - {*_SIMULATION, *_READING}:
            raise TypeError(f"unexpected keyword argument {name!r}")
        self._reading: Any = {name: options[name] for name in _READING if name in options}
        self._simulation: Any = {name: options[name] for name in _SIMULATION if name in options}
        self._prepared: _Prepared | None = None
        self._truncation: tuple[float | None, float, bool] | None = None
        self._qnode: Any = None
        self._constants: Constants | None = None
        self._mixes_rows = False
        self.model: Model | None = None
        self._read_settings()

        if weight_shape is not None and callable(circuit) and observable is None:
            self._qnode, self._shapes = circuit, _shapes(circuit, weight_shape, options.get("data"))
        else:
            reading: Any = self._reading | (
                {} if weight_shape is None else {"weight_shape": weight_shape}
            )
            self.model = as_model(circuit, observable, None, reading)
            flat: dict[str, tuple[int, ...]] = {FLAT: (len(self.model.parameter_names),)}
            self._shapes = dict(self.model._shapes) or flat
            self._prepare(self.model)
            if init_method is None and self.model._start and self.model._start[1]:
                init_method = np.array(self.model._start[1])
        is_qnode = self.model is None or bool(self.model._shapes)
        for name, shape in self._shapes.items():
            start = _start(name, shape, init_method, (0, 2 * math.pi) if is_qnode else (-1, 1))
            self.register_parameter(name, torch.nn.Parameter(start))

    @property
    def qnode_weights(self) -> dict[str, torch.Tensor]:
        """Its parameters by their names."""
        return {name: getattr(self, name) for name in self._shapes}

    @property
    def simulation_error(self) -> float | None:
        """The last measured rms error of the expectation values: 0 if exact, None if unknown."""
        return 0.0 if self._truncation is None else self._truncation[0]

    def forward(self, inputs: torch.Tensor | None = None) -> torch.Tensor:
        """The outputs for rows along the last axis. A circuit that takes no data needs none."""
        weights = tuple(self.qnode_weights.values())
        inputs = weights[0].new_empty(0) if inputs is None else inputs
        model = self._model_for(inputs)
        prepared = self._prepared or self._prepare(model)
        axes = max(len(model._row_shape), 1)
        batch, rows = inputs.shape[:-axes], inputs
        if batch and self._mixes_rows:
            raise Error(
                "the QNode computes a row's gates from the other rows of its batch too; do that in "
                "front of the layer, or keep the rows apart, as with dim=-1 and keepdim=True"
            )
        if (len(batch), axes) != (1, 1):
            rows = inputs.reshape(batch.numel(), inputs.shape[-axes:].numel())
        if model._native.is_complex:
            rows = rows.to(torch.promote_types(rows.dtype, torch.complex64)).resolve_conj()
            rows = torch.view_as_real(rows).flatten(1)
        elif rows.is_complex():
            raise Error(
                "the inputs are complex, and the circuit was read for real ones; for complex "
                "amplitudes, give the layer a qntk.Model that was read with such rows as X"
            )
        elif not rows.is_floating_point():
            rows = rows.to(weights[0].dtype)

        with model._explaining():
            outputs = _Network.apply(prepared, rows, *weights)
        self._note(prepared.native.truncation())
        return _nested(outputs, batch, model)

    def _model_for(self, inputs: torch.Tensor) -> Model:
        if not isinstance(inputs, torch.Tensor) or inputs.ndim == 0:
            raise TypeError("the inputs must be a tensor with the rows along its last axis")
        if self._qnode is not None and (
            self.model is None
            or self.model._row_shape != inputs.shape[-1:]
            or inputs.is_complex() > self.model._native.is_complex
            or (self._constants is not None and self._constants.have_changed())
        ):
            self._read_qnode(inputs.detach().cpu().resolve_conj())
        assert self.model is not None
        return self.model

    def _read_qnode(self, inputs: torch.Tensor) -> None:
        from ._pennylane.in_torch import Constants, mixes_rows

        columns, constants = inputs.shape[-1], Constants()
        given = inputs.reshape(inputs.shape[:-1].numel(), columns)
        examples = given.to(torch.complex128 if given.is_complex() else torch.float64).numpy()
        X = examples[np.isfinite(examples).all(axis=1)] if columns else None
        with torch.random.fork_rng([]):
            with as_tensors(), constants:
                self.model = Model(self._qnode, X=X, weight_shape=self._shapes, **self._reading)
            self._mixes_rows = (
                columns > 0
                and is_a(self._qnode, "pennylane", "QNode")
                and mixes_rows(self._qnode, self._reading.get("data", "x"), columns, self._shapes)
            )
        self._constants, self._prepared = constants, None

    def _read_settings(self) -> _settings.Settings:
        return _settings.settings(self._simulation)

    def _prepare(self, model: Model) -> _Prepared:
        if model.readout > bool(model._own_readout) or model.bias > bool(model._own_biases):
            raise Error(
                "in Torch a readout or a bias is a torch.nn.Linear behind the layer; add one"
            )
        names = [*model.parameter_names, *model._own_readout, *model._own_biases]
        own = [name for key, shape in model._shapes.items() for name in element_names(key, shape)]
        places = {name: place for place, name in enumerate(own or names)}
        observables = model._native.observables
        self._prepared = _Prepared(
            _native.Layer(model._native, self._read_settings()),
            np.array([places[name] for name in names]),
            len(model._own_readout) // observables or observables,
        )
        return self._prepared

    def _note(self, truncation: tuple[float | None, float, bool] | None) -> None:
        is_new, self._truncation = truncation != self._truncation, truncation
        if truncation is not None and is_new and not truncation[2]:
            error, size, _ = truncation
            by = "an unknown amount" if error is None else f"about {error:.1e}"
            warn(
                "truncated",
                f"the layer drops Pauli words, and its expectation values of about {size:.1e} err "
                f"by {by}; give more words=, or a larger precision= to allow that",
            )

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        if FLAT_AGAIN not in self._shapes:
            state_dict.pop(prefix + FLAT_AGAIN, None)
        super()._load_from_state_dict(state_dict, prefix, *rest)

    def __getstate__(self) -> dict[str, Any]:
        """A QNode that has been read is left out, so that the copy needs no PennyLane."""
        qnode, pickled = self._qnode, None
        if self.model is None and qnode is not None:
            # Pickle finds a function by its name, which a decorator has given to the QNode. That
            # may also refer to the module that holds this layer.
            self._qnode = None
            try:
                pickled = cloudpickle.dumps(qnode)
            finally:
                self._qnode = qnode
        return vars(self) | {"_prepared": None, "_constants": None, "_qnode": pickled}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pickled = state["_qnode"]
        super().__setstate__(state | {"_qnode": pickled and cloudpickle.loads(pickled)})  # type: ignore[no-untyped-call]

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={shape}" for name, shape in self._shapes.items())


class _Prepared(NamedTuple):
    native: _native.Layer
    # The place of each of the model's weights among the entries of all parameters.
    places: NDArray[np.intp]
    outputs: int


class _Network(torch.autograd.Function):
    """From a matrix of rows and the parameters to a matrix of outputs."""

    @staticmethod
    def forward(
        context: Any, prepared: _Prepared, rows: torch.Tensor, *weights: torch.Tensor
    ) -> torch.Tensor:
        context.prepared = prepared
        context.save_for_backward(rows, *weights)
        if len(rows) == 0:
            return rows.new_zeros(0, prepared.outputs)
        return _like(rows, prepared.native.forward(_column(prepared, weights), _array(rows)))

    @staticmethod
    def backward(context: Any, by_outputs: torch.Tensor) -> Any:
        # Torch records a backward pass only if it is asked to, for a second derivative.
        gradients = _Gradients.apply if torch.is_grad_enabled() else _gradients
        of_rows = context.needs_input_grad[1]
        return None, *gradients(context.prepared, of_rows, by_outputs, *context.saved_tensors)


class _Gradients(torch.autograd.Function):
    """Keeps Torch from taking the gradients for constants, whose own derivative would be 0."""

    @staticmethod
    def forward(context: Any, *arguments: Any) -> Any:
        return _gradients(*arguments)

    @staticmethod
    def backward(context: Any, *_: Any) -> Any:
        raise Error(
            "the layer has no second derivatives, so a loss cannot hold its gradient; put a "
            "finite difference of its outputs into the loss"
        )


def _gradients(
    prepared: _Prepared,
    of_rows: bool,
    by_outputs: torch.Tensor,
    rows: torch.Tensor,
    *weights: torch.Tensor,
) -> tuple[torch.Tensor | None, ...]:
    """Those by the rows, if they are wanted, and by each parameter."""
    if len(rows) == 0:
        return tuple(map(torch.zeros_like, (rows, *weights)))
    arrays = _column(prepared, weights), _array(rows), _array(by_outputs)
    by_weights, by_rows = prepared.native.backward(*arrays, of_rows)
    left = np.empty(len(by_weights))
    left[prepared.places] = by_weights[:, 0]
    gradients = [None if by_rows is None else _like(rows, by_rows)]
    for weight in weights:
        gradients.append(_like(weight, left[: weight.numel()].reshape(weight.shape)))
        left = left[weight.numel() :]
    return tuple(gradients)


def _column(prepared: _Prepared, weights: Iterable[torch.Tensor]) -> Floats:
    return np.concatenate([_array(weight).ravel() for weight in weights])[prepared.places, None]


def _array(tensor: torch.Tensor) -> Floats:
    return tensor.detach().to("cpu", torch.float64).numpy()


def _like(tensor: torch.Tensor, array: Floats) -> torch.Tensor:
    return torch.from_numpy(array).to(tensor.device, tensor.dtype)


def _shapes(qnode: Any, weight_shape: Any, data: str | None) -> dict[str, tuple[int, ...]]:
    """The shape of each argument. One shape by itself is that of the argument beside the data."""
    if not isinstance(weight_shape, Mapping):
        from ._pennylane.arguments import Arguments

        function = qnode.func if is_a(qnode, "pennylane", "QNode") else qnode
        weight_shape = {Arguments(function, data or "x", 0, ()).weight_names[0]: weight_shape}
    if not weight_shape:
        raise Error(
            "a layer needs a weight; give the QNode an argument for one, which it may ignore"
        )
    return {
        name: ()
        if np.ndim(shape) == 0 and shape == 1
        else tuple(_settings.whole("a size of the weights", n) for n in np.ravel(shape).tolist())
        for name, shape in weight_shape.items()
    }


def _start(
    name: str, shape: tuple[int, ...], init_method: Any, default: tuple[float, float]
) -> torch.Tensor:
    if isinstance(init_method, Mapping) and name not in init_method:
        raise Error(f"init_method has nothing for {name}; give a function or a tensor for each")
    method = init_method[name] if isinstance(init_method, Mapping) else init_method
    if isinstance(method, np.ndarray):
        method = torch.tensor(method, dtype=torch.get_default_dtype())
    if isinstance(method, torch.Tensor):
        if method.shape != shape:
            raise Error(f"the start of {name} has the shape {tuple(method.shape)}; give it {shape}")
        return method
    empty = torch.empty(shape or (1,))
    filled: torch.Tensor = empty.uniform_(*default) if method is None else method(empty)
    return filled.reshape(shape)


def _nested(outputs: torch.Tensor, batch: torch.Size, model: Model) -> torch.Tensor:
    """Rows × outputs in the shape that the model's own library gives them."""
    if model._nesting is Nesting.NUMBER and outputs.shape[1] == 1:
        return outputs.reshape(batch)
    if model._nesting is Nesting.COMPLEMENT:
        outputs = torch.cat([1 - outputs, outputs], dim=1)
    if len(batch) != 1 or len(model._output_shape) > 1:
        outputs = outputs.reshape(*batch, *(model._output_shape or outputs.shape[1:]))
    return torch.stack(outputs.chunk(model._measurements, -1)) if model._measurements else outputs
