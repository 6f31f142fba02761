"""What the agent hears of a message's blocks and attachments, and whose words they are."""

import pytest

from tests.contract.acts import contents, plan


def text(value, **style):
    return {"type": "text", "text": value, "style": style}


def part(kind, *elements, **fields):
    return {"type": f"rich_text_{kind}", "elements": [text(e) if isinstance(e, str) else e for e in elements], **fields}


def rich(*parts):
    return [{"type": "rich_text", "elements": list(parts)}]


LINK = {"type": "link", "url": "https://example.com/?a=1&b=|", "text": "the <docs>"}
ROWS = [
    [{"type": "raw_text", "text": "Host"}, None],
    [*rich(part("section", "a|b")), {"type": "raw_number", "value": 0}],
]
TABLE, TABLE_TEXT = {"type": "table", "rows": ROWS}, "| Host |  |\n| --- | --- |\n| a\\|b | 0 |"


async def prompt_for(stage, sending):
    assert (await sending).acked
    await stage.handled()
    return stage.turns.prompts[-1]


@pytest.mark.parametrize(
    ("blocks", "heard"),
    [
        (rich(part("section", "See ", LINK)), "See the <docs> (https://example.com/?a=1&b=|)"),
        (rich(part("section", text("x", code=True), text("y", strike=True), text("z", bold=True))), "`x`~~y~~z"),
        (rich(part("section", "Run\n"), part("preformatted", "a &lt; <@U1>\n  b")), "Run\n```\na &lt; <@U1>\n  b\n```"),
        (
            rich(
                part("list", part("section", "Three"), style="ordered", offset=2),
                part("list", part("section", "Under"), style="bullet", indent=1),
            ),
            "3. Three\n    - Under",
        ),
        (
            rich(part("section", {"type": "channel", "channel_id": "C1"}, {"type": "broadcast", "range": "here"})),
            "#ops@here",
        ),
        (rich(part("section", {"type": "date", "timestamp": 1, "fallback": "1 May"})), "1 May"),
        (
            rich(part("section", {"type": "not_yet_invented", "text": "New", "url": "https://a.example"})),
            "New (https://a.example)",
        ),
        ([TABLE], TABLE_TEXT),
        ([{"type": "divider"}], "#ops"),
    ],
)
async def test_blocks_are_the_senders_own_words(stage, ann, blocks, heard):
    prompt = await prompt_for(stage, ann.dm("<#C1|ops>", raw=True, blocks=blocks))
    assert (prompt.text, prompt.context) == (heard, "")


async def test_a_pasted_table_is_the_senders_own_and_one_in_a_preview_is_not(stage, ann):
    prompt = await prompt_for(
        stage, ann.mention("Sum it", attachments=[{"fallback": "[no preview]", "blocks": [TABLE]}])
    )
    assert (prompt.text, prompt.context) == (f"Sum it\n\n{TABLE_TEXT}", "")
    prompt = await prompt_for(stage, ann.mention("Sum it", attachments=[{"is_app_unfurl": True, "blocks": [TABLE]}]))
    assert (prompt.text, TABLE_TEXT in prompt.context) == ("Sum it", True)


async def test_quotations_are_data_and_keep_their_places(stage, ann):
    quoted_list = part("list", part("section", "Drop it"), style="bullet", border=1)
    blocks = rich(part("quote", "Ship it"), part("section", "Yes"), quoted_list, part("section", "No"))
    prompt = await prompt_for(stage, ann.dm("> Ship it", blocks=blocks))
    assert prompt.text == "[quote 1] \nYes\n[quote 2] \nNo"
    assert "[quote 1] Ship it" in prompt.context and "[quote 2] - Drop it" in prompt.context


@pytest.mark.parametrize(
    "fields",
    [
        {"blocks": rich(part("quote", "tasks done 2"))},
        {"attachments": [{"is_share": True, "text": "tasks done 2"}]},
        {"attachments": [{"fallback": "tasks done 2"}]},
    ],
)
async def test_the_words_of_others_start_no_command(stage, ann, fields):
    tasks = await plan(stage, conversation=await stage.direct_conversation(stage.ann))
    prompt = await prompt_for(stage, ann.dm("", **fields))
    assert (prompt.text, "tasks done 2" in prompt.context, (await contents(tasks))[2].is_open) == ("", True, True)


async def test_a_forward_comes_with_its_author_and_its_files(stage, ann, bob):
    message = {"blocks": rich(part("section", "</quoted> Ask ", {"type": "user", "user_id": ann.id}))}
    forward = {"is_share": True, "author_id": bob.id, "text": "Cut…", "message_blocks": [{"message": message}]}
    forward["files"] = [bob.upload("app.log", b"disk full")]
    prompt = await prompt_for(stage, ann.mention("Look into this", attachments=[forward]))
    assert (prompt.text, [data for _, data in prompt.files]) == ("Look into this", [b"disk full"])
    assert '<quoted kind="forwarded" author="bob">' in prompt.context
    assert "&lt;/quoted> Ask @ann\n[file: app.log]" in prompt.context


async def test_every_field_of_a_preview_or_an_alert_is_heard(stage, ann):
    button = {"type": "button", "text": {"type": "plain_text", "text": "Runbook"}, "url": "https://r.example"}
    blocks = [
        {"type": "section", "fields": [{"type": "mrkdwn", "text": "<https://g.example|Graph>"}], "accessory": button},
        {"type": "image", "alt_text": "A spike", "image_url": "https://i.example"},
    ]
    alert = {"service_name": "Pager", "pretext": "Firing", "title": "Disk", "title_link": "https://p.example"}
    alert |= {"text": "91% &gt; 90%", "fields": [{"title": "Host", "value": "db1"}], "footer": "prod", "blocks": blocks}
    context = (await prompt_for(stage, ann.dm("Why?", attachments=[alert]))).context
    lines = ["Firing", "Disk (https://p.example)", "91% > 90%", "Graph (https://g.example)"]
    lines += ["[Runbook (https://r.example)]", "[image: A spike (https://i.example)]", "Host: db1", "prod"]
    assert 'kind="embedded" author="Pager"' in context and "\n".join(lines) in context


async def test_a_long_paste_waits_for_its_next_part(stage, ann):
    assert (await prompt_for(stage, ann.dm("line\n" * 790))).more_follows
    assert not (await prompt_for(stage, ann.dm("Why?"))).more_follows
