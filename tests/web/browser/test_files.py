from playwright.async_api import expect

from tests.web.browser.tab import button, in_the_browsers_loop

pytestmark = in_the_browsers_loop

OFFER = """(box, [type, name, size]) => {
  const data = new DataTransfer();
  data.items.add(new File(["x".repeat(size)], name));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  box.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


async def test_files_are_chosen_pasted_and_dropped_and_a_refusal_loses_nothing(web, tab):
    names = tab.page.locator("#attached .name")
    async with tab.page.expect_file_chooser() as choosing:
        await button(tab.page, "Attach files").click()
    await (await choosing.value).set_files({"name": "<b>.log", "mimeType": "text/plain", "buffer": b"boom"})
    await expect(names).to_have_text(["<b>.log"])
    await tab.box.evaluate(OFFER, ["paste", "pasted.txt", 2])
    await tab.box.evaluate(OFFER, ["drop", "dropped.txt", 3])
    await tab.box.evaluate(OFFER, ["drop", "huge.txt", 20 * 2**20])
    await expect(tab.notice).to_have_text("Not attached: huge.txt. A message may have 10 files, of 20 MiB in all.")
    await button(tab.page, "Remove: pasted.txt").click()

    await tab.say("/tasks add Milk")
    await expect(tab.notice).to_contain_text("A command takes no files.")
    await expect(tab.box).to_have_value("/tasks add Milk")
    await expect(names).to_have_text(["<b>.log", "dropped.txt"])

    await tab.say("")
    turn = await web.agent.turn()
    assert [await turn.read_file(file.id) for file in await turn.new_files()] == [b"boom", b"xxx"]
    await expect(tab.messages).to_have_text(["📎 <b>.log\n📎 dropped.txt"])
    await expect(names).to_have_count(0)
