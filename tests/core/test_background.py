import asyncio

from taskcard.platform.background import Background


async def test_a_queue_keeps_its_order_past_a_failure_and_holds_up_no_other(caplog):
    background, done, gate = Background("chat"), [], asyncio.Event()

    async def fail():
        await gate.wait()
        raise ValueError("a bug")

    async def note(what):
        done.append(what)

    background.start(fail(), "ann")
    background.start(note("Ann's second"), "ann")
    await background.start(note("Bob's"), "bob")
    assert (done, background.waiting("ann")) == (["Bob's"], 2)
    gate.set()
    await background.drain(60)
    assert (done, background.waiting("ann"), "a bug" in caplog.text) == (["Bob's", "Ann's second"], 0, True)


async def test_a_drain_waits_for_what_work_starts_and_cancels_what_is_late():
    background, started = Background("chat"), []

    async def start_more():
        started.append(background.start(asyncio.sleep(0, "finished")))

    background.start(start_more())
    await background.drain(60)
    assert started[0].result() == "finished"
    late = [background.start(asyncio.Event().wait(), "ann") for _ in range(2)]
    await background.drain(0)
    assert all(task.cancelled() for task in late)
