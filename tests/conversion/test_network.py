"""The interface that the replay page uses: forecasts from windows and from streams."""

import numpy as np
import pytest
from keras import layers as L
from playwright.sync_api import Error

from pastcast.exporter.conversion import tfjs
from tests.conversion.lab import chain, randomised, wired, with_long_memory
from tests.conversion.zoo import SEQUENCE

ROWS = np.random.default_rng(0).normal(size=(1, 40, 2)).astype("float32")
PREDICT = """async ([url, rows]) =>
    Array.from((await loadNetwork(url)).predict(Float32Array.from(rows), rows.length / 2))"""


@pytest.fixture(scope="module")
def causal():
    stack = (L.Dense(3), L.LSTM(5, **SEQUENCE), L.LayerNormalization(), L.GRU(3))
    return with_long_memory(randomised(chain((None, 2), *stack, L.Dense(4), L.Reshape((2, 1, 2)))))


@pytest.mark.parametrize("path", ["relaxed", "plain"])
def test_a_stream_gives_what_the_whole_window_gives(path, causal, lab):
    script = """async ([url, values]) => {
        const network = await loadNetwork(url);
        const [stream, other] = [network.stream(), network.stream()];
        const rows = Float32Array.from(values);
        stream.feed(rows);
        stream.reset();
        return [[0, 1], [1, 18], [18, 40]].map(([from, to]) => {
            other.feed(rows);
            network.predict(rows, 40);
            return Array.from(stream.feed(rows.subarray(2 * from, 2 * to)));
        });
    }"""
    fed = lab.page(path, site=True).evaluate(script, [lab.write(causal), ROWS.ravel().tolist()])
    expected = [np.ravel(causal(ROWS[:, :end])) for end in (1, 18, 40)]
    np.testing.assert_allclose(fed, expected, atol=1e-5)


def test_a_stream_resumes_from_states_that_keras_computed(causal, lab):
    dense, lstm, norm, gru = causal.layers[:4]
    twin = L.LSTM(5, return_state=True, **SEQUENCE)
    twin.build((1, None, 3))
    twin.set_weights(lstm.get_weights())
    sequence, h, c = twin(dense(ROWS[:, :30]))
    state = np.concatenate([h, c, gru(norm(sequence))], axis=None).tolist()
    script = """async ([url, state, rows]) => {
        const stream = (await loadNetwork(url)).stream();
        stream.reset(Float32Array.from(state));
        return Array.from(stream.feed(Float32Array.from(rows)));
    }"""
    page, url, rest = (
        lab.page("relaxed", site=True),
        lab.write(causal),
        ROWS[:, 30:].ravel().tolist(),
    )
    resumed = page.evaluate(script, [url, state, rest])
    np.testing.assert_allclose(resumed, np.ravel(causal(ROWS)), atol=1e-5)
    with pytest.raises(Error, match="13 numbers, and not 12"):
        page.evaluate(script, [url, state[1:], rest])


@pytest.mark.parametrize(
    "build",
    [
        lambda x: L.Dense(1)(x),
        lambda x: L.Bidirectional(L.LSTM(2))(x),
        lambda x: L.GRU(2, go_backwards=True)(x),
        lambda x: L.LSTM(2)(L.Conv1D(2, 2)(x)),
        lambda x: L.LSTM(2)(L.Masking()(x)),
        lambda x: L.LSTM(2)(L.LayerNormalization(1)(x)),
        lambda x: L.Flatten()(L.LSTM(2, **SEQUENCE)(x)),
        lambda x: L.Add()([L.LSTM(2)(x), L.GRU(2)(x)]),
    ],
)
def test_a_network_that_needs_its_whole_window_has_no_stream(build, lab):
    script = "async (url) => (await loadNetwork(url)).stream() === null"
    assert lab.page("relaxed", site=True).evaluate(script, lab.write(wired(build, (4, 2))))


def test_memory_stays_flat_over_many_forecasts(causal, lab):
    script = """async (url) => {
        const network = await loadNetwork(url);
        const stream = network.stream();
        const rows = new Float32Array(4);
        window.forecast = (count) => {
            for (let i = 0; i < count; i++) i % 2 ? network.predict(rows, 2) : stream.feed(rows);
            return [tf.memory().numTensors, tf.memory().numDataBuffers];
        };
    }"""
    page = lab.page("relaxed", site=True)
    page.evaluate(script, lab.write(causal))
    devtools = lab.context.new_cdp_session(page)

    def after(count):
        tensors = page.evaluate("(count) => forecast(count)", count)
        devtools.send("HeapProfiler.collectGarbage")
        heap = devtools.send("Runtime.getHeapUsage")
        return tensors, heap["usedSize"] + heap["backingStorageSize"]

    count = 50_000
    (tensors_before, bytes_before), (tensors, bytes_after) = after(10_000), after(count)
    assert tensors == tensors_before
    # The least that a call could leak is a small object and a pointer to it, which is 16 bytes.
    # `predict` and `feed` each make half of the calls.
    assert bytes_after - bytes_before < 16 * count / 2


def test_weights_in_several_shards_load_and_a_short_or_missing_one_is_an_error(
    causal, lab, monkeypatch
):
    monkeypatch.setattr(tfjs, "SHARD_BYTES", 500)
    page, url = lab.page("relaxed", site=True), lab.write(causal)
    question = [url, ROWS.ravel().tolist()]
    np.testing.assert_allclose(page.evaluate(PREDICT, question), np.ravel(causal(ROWS)), atol=1e-5)
    for damage in (lambda path: path.write_bytes(bytes(496)), lambda path: path.unlink()):
        question[0] = lab.write(causal)
        damage((lab.folder / question[0]).with_name("weights-2.bin"))
        with pytest.raises(Error, match=r"bytes, and not|status 404"):
            page.evaluate(PREDICT, question)


def test_a_stateful_network_forecasts_from_its_window_alone(lab):
    model = randomised(chain((40, 2), L.GRU(2, stateful=True), batch=1))
    script = """async ([url, rows]) => {
        const network = await loadNetwork(url);
        return [0, 1].map(() => Array.from(network.predict(Float32Array.from(rows), 40)));
    }"""
    url = lab.write(with_long_memory(model))
    twice = lab.page("relaxed", site=True).evaluate(script, [url, ROWS.ravel().tolist()])
    np.testing.assert_allclose(twice, [np.ravel(model(ROWS))] * 2, atol=1e-5)
