"""The ways to run somebody's own pydantic-ai agent. Each returns its output."""


async def by_run(agent, **options):
    return (await agent.run("Plan", **options)).output


async def by_stream(agent):
    async with agent.run_stream("Plan") as stream:
        return await stream.get_output()


async def by_iter(agent):
    async with agent.iter("Plan") as run:
        async for _ in run:
            pass
    return run.result.output


WAYS_TO_RUN = [by_run, by_stream, by_iter]
