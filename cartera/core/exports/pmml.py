"""A description as PMML 4.4, with an output field `pd`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from xml.etree.ElementTree import Element, indent, tostring

from cartera.core.exports.description import (
    SUREST,
    Clip,
    Description,
    Fork,
    Formula,
    Line,
    Link,
    Lookup,
    Network,
    Question,
    Ramp,
    Rescale,
    Steps,
    Sum,
)
from cartera.core.exports.markup import (
    DOUBLE,
    apply,
    joined,
    looked_up,
    predicate,
    shaped,
    tag,
    within,
)
from cartera.core.features import Feature

NAMESPACE = "http://www.dmg.org/PMML-4_4"
ACTIVATIONS = {"relu": "rectifier", "tanh": "tanh", "logistic": "logistic"}


def as_pmml(description: Description, name: str, features: Sequence[Feature]) -> bytes:
    """`features` are all of the model's. One is declared even if none is read, as PMML demands."""
    document = _Document(description.features or features[:1])
    if isinstance(description, Fork):
        model = document.tree(description)
    else:
        model = document.formula(description)
    model.attrib |= tag("", modelName=name, functionName="regression").attrib
    header = tag("Header", tag("Application", name="Cartera", version=version("cartera")))
    root = tag("PMML", header, document.dictionary(), model, xmlns=NAMESPACE, version="4.4")
    indent(root)
    written: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    # A parser would read a bare carriage return in a level as a line feed.
    return written.replace(b"\r", b"&#13;") + b"\n"


class _Document:
    def __init__(self, features: Sequence[Feature]) -> None:
        self._features = features
        self._taken = {feature.name for feature in features}
        self._target = self._free("prediction")

    def dictionary(self) -> Element:
        """No level is listed, so that one never seen is valid and gets the PD that is served."""
        text = {"optype": "categorical", "dataType": "string"}
        fields = [
            tag("DataField", name=f.name, **(text if f.is_category else DOUBLE))
            for f in self._features
        ]
        fields.append(tag("DataField", name=self._target, **DOUBLE))
        return tag("DataDictionary", *fields, numberOfFields=len(fields))

    def tree(self, root: Fork) -> Element:
        pd = tag("OutputField", name=self._free("pd"), feature="predictedValue", **DOUBLE)
        return tag(
            "TreeModel",
            self._schema(),
            tag("Output", pd),
            _node(root, tag("True")),
            missingValueStrategy="none",
            noTrueChildStrategy="returnLastPrediction",
        )

    def formula(self, formula: Formula) -> Element:
        head, model = (self._schema(), self._output(formula.links)), formula.score
        if isinstance(model, Network):
            return self._network(model, head)
        is_table = not any(isinstance(each.otherwise, Line | Ramp) for each in model.lookups)
        return _scorecard(model, head) if is_table and model.lookups else self._sum(model, head)

    def _free(self, name: str) -> str:
        """A name for a field of our own that no field of the user's has."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _schema(self) -> Element:
        fields = [tag("MiningField", name=feature.name) for feature in self._features]
        target = tag("MiningField", name=self._target, usageType="target")
        return tag("MiningSchema", *fields, target)

    def _output(self, links: Sequence[Link]) -> Element:
        score = self._free("score")
        fields = [tag("OutputField", name=score, feature="predictedValue", **DOUBLE)]
        derived = {"feature": "transformedValue", **DOUBLE}
        for at, link in enumerate(links, start=1):
            expression, score = _link(link, score), self._free(f"score_{at}")
            fields.append(tag("OutputField", expression, name=score, **derived))
        odds_against = apply("exp", apply("*", -1, within(score, SUREST)))
        pd = apply("/", 1, apply("+", 1, odds_against))
        return tag("Output", *fields, tag("OutputField", pd, name=self._free("pd"), **derived))

    def _inputs(self, lookups: Sequence[Lookup]) -> tuple[list[str], Element]:
        names = [self._free(f"{each.feature.name}_{at}") for at, each in enumerate(lookups, 1)]
        fields = [
            tag("DerivedField", looked_up(lookup), name=name, **DOUBLE)
            for name, lookup in zip(names, lookups, strict=True)
        ]
        return names, tag("LocalTransformations", *fields)

    def _sum(self, model: Sum, head: Sequence[Element]) -> Element:
        names, inputs = self._inputs(model.lookups)
        terms = [tag("NumericPredictor", name=name, coefficient=1) for name in names]
        table = tag("RegressionTable", *terms, intercept=model.intercept)
        return tag("RegressionModel", *head, inputs, table)

    def _network(self, model: Network, head: Sequence[Element]) -> Element:
        names, inputs = self._inputs(model.lookups)
        neurons = [
            tag("NeuralInput", _reference(name), id=f"0.{at}") for at, name in enumerate(names)
        ]
        layers = [
            tag("NeuralLayer", *_neurons(depth, weights.tolist(), biases.tolist()))
            for depth, (weights, biases) in enumerate(model.layers, start=1)
        ]
        layers[-1].set("activationFunction", "identity")
        result = tag("NeuralOutput", _reference(self._target), outputNeuron=f"{len(layers)}.0")
        return tag(
            "NeuralNetwork",
            *head,
            inputs,
            tag("NeuralInputs", *neurons),
            *layers,
            tag("NeuralOutputs", result),
            activationFunction=ACTIVATIONS[model.activation],
        )


def _link(link: Link, score: str) -> Element:
    match link:
        case Rescale(factor, offset):
            return apply("+", apply("*", factor, score), offset)
        case Clip(limit):
            return within(score, limit)
        case Ramp():
            return shaped(score, link)


def _node(fork: Fork, condition: Element) -> Element:
    """An engine takes the first child whose predicate is true, so the default one comes last."""
    order = sorted(range(len(fork.children)), key=lambda child: child == fork.otherwise)
    children = [_node(fork.children[child], _chooses(fork, child)) for child in order]
    return tag("Node", condition, *children, id=fork.id, score=fork.pd)


def _chooses(fork: Fork, child: int) -> Element:
    if child == fork.otherwise:
        return tag("True")
    rest = tag("False")
    for question, chosen in reversed(fork.questions):
        if chosen == child:
            rest = joined("or", [predicate(question), rest])
        elif rest.tag != "False":
            rest = joined("and", [predicate(question, is_true=False), rest])
    return rest


def _scorecard(model: Sum, head: Sequence[Element]) -> Element:
    characteristics = [
        tag(
            "Characteristic",
            *(tag("Attribute", test, partialScore=value) for test, value in _attributes(lookup)),
            name=lookup.feature.name,
        )
        for lookup in model.lookups
    ]
    card = tag("Characteristics", *characteristics)
    return tag("Scorecard", *head, card, initialScore=model.intercept, useReasonCodes="false")


def _attributes(lookup: Lookup) -> Iterator[tuple[Element, float]]:
    """The first that is true gives the points."""
    feature, rest = lookup.feature, lookup.otherwise
    yield predicate(Question(feature, "blank")), lookup.blank
    sharing = defaultdict(list)
    for key, value in lookup.listed.items():
        sharing[value].append(str(key))
    for value, keys in sharing.items():
        yield predicate(Question(feature, "among", levels=keys)), value
    if isinstance(rest, Steps):
        for edge, value in zip(rest.edges, rest.values, strict=False):
            yield predicate(Question(feature, "below", edge)), value
        rest = rest.values[-1]
    assert isinstance(rest, float)
    yield tag("True"), rest


def _neurons(depth: int, weights: list[list[float]], biases: list[float]) -> Iterator[Element]:
    for unit, (own, bias) in enumerate(zip(weights, biases, strict=True)):
        links = (tag("Con", **{"from": f"{depth - 1}.{at}"}, weight=w) for at, w in enumerate(own))
        yield tag("Neuron", *links, id=f"{depth}.{unit}", bias=bias)


def _reference(field: str) -> Element:
    return tag("DerivedField", tag("FieldRef", field=field), **DOUBLE)
