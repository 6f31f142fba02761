"""A strict, stateful Telegram Bot API on loopback, and the people who use it.

    async with FakeTelegram() as telegram:
        # In process: Application.builder().token(telegram.token).base_url(telegram.api_url)
        # In another process: env={**os.environ, **telegram.env}
        ann = telegram.user("Ann")  # ann.chat is her private chat with the bot
        group = telegram.group(ann, forum=True, bot_admin=True)
        topic = group.new_topic("Launch")

        await ann.send("/ask plan the launch", group, topic=topic)
        [card] = await telegram.until(lambda: group.pinned)
        answer = await ann.press(card, "Done 1")  # .text, .show_alert, .url
        await telegram.until(lambda: "1/3" in card.text)  # messages are live; group.history keeps each version
        assert not card.pings and not card.auto_links

        telegram.faults.fail("editMessageText", 502, times=2, chat=group)
        assert telegram.violations == []

What a `User` does is awaited; set-up, and changes to a `Chat` such as `kick_bot()`, are plain calls.
Where Telegram would silently cut (buttons, entities), the fake refuses, so that a test notices.
"""

from .chat import Button, Chat, Message
from .faults import RateLimits
from .server import Call, FakeTelegram
from .user import Answer, User

__all__ = ["Answer", "Button", "Call", "Chat", "FakeTelegram", "Message", "RateLimits", "User"]
