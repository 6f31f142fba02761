-- {"now": 1798687065.0473995, "user": "5000000001", "card": "3", "token": "tc_8ce21772f73723870c89d8b0115531b4d12efbb81677d6f1", "link": "b58ebae4088e8c6d096a073aa20f4683f2d9b8eb6efb8c6a"}
BEGIN TRANSACTION;
CREATE TABLE taskcard_account_secrets (
	digest VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(user_id) REFERENCES taskcard_accounts (user_id) ON DELETE CASCADE
);
INSERT INTO "taskcard_account_secrets" VALUES('eae84d7dbe21044ec53d0e55fb7bb0a26e19a6b0f9826a4f1d00aa9e3fbb8978','local','link',1.79877345740734648701e+09);
CREATE TABLE taskcard_accounts (
	user_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (user_id)
);
INSERT INTO "taskcard_accounts" VALUES('local','Local',1.79868705739078593251e+09);
CREATE TABLE taskcard_aliases (
	platform VARCHAR NOT NULL, 
	old_key VARCHAR NOT NULL, 
	new_key VARCHAR NOT NULL, 
	PRIMARY KEY (platform, old_key)
);
CREATE TABLE taskcard_allowances (
	platform VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	day INTEGER NOT NULL, 
	turns INTEGER NOT NULL, 
	PRIMARY KEY (platform, user_id, day)
);
CREATE TABLE taskcard_budgets (
	platform VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	answered VARCHAR NOT NULL, 
	unanswered VARCHAR NOT NULL, 
	paced_until FLOAT NOT NULL, 
	paused_until FLOAT NOT NULL, 
	wanted_until FLOAT NOT NULL, 
	opens_at FLOAT, 
	expires_at FLOAT NOT NULL, written_at FLOAT DEFAULT '0' NOT NULL, 
	PRIMARY KEY (platform, "key")
);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:chat:5000000001:typing','[1798687062.2832513]','[]',1.79868706226515889172e+09,0.0,0.0,NULL,1.79868706228325128549e+09,1.79868705828325128556e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:chat:5000000001','[1798687066.233847, 1798687067.3021162]','[]',1.7986870654868447781e+09,0.0,0.0,NULL,1.79868706730211615563e+09,1.79868706531247019766e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','typing in:5000000001','[]','[]',0.0,0.0,0.0,NULL,0.0,1.79868705828325128556e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:chat:5000000001:messages','[1798687066.352116]','[]',1.79868706633684468263e+09,0.0,0.0,NULL,1.79868706635211610795e+09,1.79868706531247019766e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:bot','[1798687065.433847, 1798687066.5021162]','[]',1.79868706532684469222e+09,0.0,0.0,NULL,1.79868706650211620332e+09,1.79868706531247019766e+09);
CREATE TABLE taskcard_cards (
	list_id VARCHAR NOT NULL, 
	platform VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	message_id VARCHAR, 
	nonce VARCHAR, 
	shown VARCHAR, 
	rejected VARCHAR, 
	sent_at FLOAT NOT NULL, 
	pinned BOOLEAN NOT NULL, 
	pin_refusal_told BOOLEAN NOT NULL, 
	repost BOOLEAN NOT NULL, holder VARCHAR, 
	PRIMARY KEY (list_id)
);
INSERT INTO "taskcard_cards" VALUES('e5b9a7975416cd','telegram','5000000001','3',NULL,'fa1c3cb546a1a3e8e6353917',NULL,1.79868706528684473033e+09,1,0,0,NULL);
INSERT INTO "taskcard_cards" VALUES('3acefa5df2dd61','web','first',NULL,NULL,NULL,NULL,0.0,0,0,0,NULL);
CREATE TABLE taskcard_chats (
	list_id VARCHAR NOT NULL, 
	delegations BIGINT NOT NULL, read_until VARCHAR, no_access_told BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (list_id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_chats" VALUES('e5b9a7975416cd',1,NULL,0);
CREATE TABLE taskcard_events (
	"key" VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "taskcard_events" VALUES('telegram:7000000001:700000001',1.79877705820314407348e+09);
INSERT INTO "taskcard_events" VALUES('telegram:7000000001:700000003',1.79877706062599873539e+09);
CREATE TABLE taskcard_files (
	id VARCHAR NOT NULL, 
	list_id VARCHAR NOT NULL, 
	message BIGINT NOT NULL, 
	place INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	media_type VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
CREATE TABLE taskcard_histories (
	list_id VARCHAR NOT NULL, 
	history VARCHAR NOT NULL, suspended VARCHAR, unsaid VARCHAR DEFAULT '' NOT NULL, 
	PRIMARY KEY (list_id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_histories" VALUES('e5b9a7975416cd','[{"parts":[{"content":"Plan a trip","timestamp":"2026-12-31T03:17:38.303270Z","part_kind":"user-prompt"}],"timestamp":"2026-12-31T03:17:38.305223Z","instructions":null,"kind":"request","run_id":"01a2ca1a-6965-7477-b60b-b1f3e413340a","conversation_id":"01a2ca1a-6965-7477-b60b-b1f4a48e016d","metadata":null,"state":"complete"},{"parts":[{"tool_name":"TaskCreate","args":"{\"tasks\": [{\"subject\": \"Pack \\u2602\", \"description\": \"Bags\\nand tickets\", \"metadata\": {\"kilos\": [20, 7.5]}}, {\"subject\": \"Book\", \"description\": \"A room\", \"activeForm\": \"Booking\", \"owner\": \"\\u017dofie\"}, {\"subject\": \"Lock up\", \"description\": \"Twice\"}, {\"subject\": \"Leave\", \"description\": \"By train\", \"blockedBy\": [\"$2\", \"$3\"]}, {\"subject\": \"Dropped\", \"description\": \"By a person\"}]}","tool_call_id":"call_1_0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":20,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":"openai:scripted","timestamp":"2026-12-31T03:17:38.350673Z","request_timestamp":"2026-12-31T03:17:38.318052Z","duration":"PT0.051635S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:46793/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"finish_reason":"stop"},"provider_response_id":"chatcmpl-1","finish_reason":"stop","run_id":"01a2ca1a-6965-7477-b60b-b1f3e413340a","conversation_id":"01a2ca1a-6965-7477-b60b-b1f4a48e016d","metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"TaskCreate","content":{"success":true,"tasks":[{"id":"1","subject":"Pack ☂","status":"in_progress"},{"id":"2","subject":"Book","status":"pending"},{"id":"3","subject":"Lock up","status":"pending"},{"id":"4","subject":"Leave","status":"pending"},{"id":"5","subject":"Dropped","status":"pending"}]},"tool_call_id":"call_1_0","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T03:17:38.410850Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return","content_file_digests":[]}],"timestamp":"2026-12-31T03:17:38.412757Z","instructions":null,"kind":"request","run_id":"01a2ca1a-6965-7477-b60b-b1f3e413340a","conversation_id":"01a2ca1a-6965-7477-b60b-b1f4a48e016d","metadata":null,"state":"complete"},{"parts":[{"tool_name":"TaskUpdate","args":"{\"taskId\": 1, \"status\": \"completed\"}","tool_call_id":"call_2_0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"},{"tool_name":"TaskUpdate","args":"{\"taskId\": 2, \"status\": \"in_progress\"}","tool_call_id":"call_2_1","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"},{"tool_name":"Delegate","args":"{\"type\": \"explore\", \"prompt\": \"Find a room\"}","tool_call_id":"call_2_2","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":20,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":"openai:scripted","timestamp":"2026-12-31T03:17:38.501694Z","request_timestamp":"2026-12-31T03:17:38.485168Z","duration":"PT0.028062S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:46793/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"finish_reason":"stop"},"provider_response_id":"chatcmpl-2","finish_reason":"stop","run_id":"01a2ca1a-6965-7477-b60b-b1f3e413340a","conversation_id":"01a2ca1a-6965-7477-b60b-b1f4a48e016d","metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"TaskUpdate","content":{"success":true,"taskId":"1","updatedFields":["status"],"statusChange":{"from":"in_progress","to":"completed"},"next":{"id":"2","subject":"Book"}},"tool_call_id":"call_2_0","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T03:17:38.535648Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return","content_file_digests":[]},{"tool_name":"TaskUpdate","content":{"success":true,"taskId":"2","updatedFields":["status"],"statusChange":{"from":"pending","to":"in_progress"}},"tool_call_id":"call_2_1","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T03:17:38.547372Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return","content_file_digests":[]},{"tool_name":"Delegate","content":"Found one.","tool_call_id":"call_2_2","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T03:17:38.722119Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return"}],"timestamp":"2026-12-31T03:17:38.723639Z","instructions":null,"kind":"request","run_id":"01a2ca1a-6965-7477-b60b-b1f3e413340a","conversation_id":"01a2ca1a-6965-7477-b60b-b1f4a48e016d","metadata":null,"state":"complete"},{"parts":[{"content":"I am booking it.","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":20,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":null,"timestamp":"2026-12-31T03:17:38.790863Z","request_timestamp":"2026-12-31T03:17:38.771223Z","duration":"PT0.022556S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:46793/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"finish_reason":"stop"},"provider_response_id":"chatcmpl-5","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]',NULL,'');
CREATE TABLE taskcard_hook_sessions (
	list_id VARCHAR NOT NULL, 
	session_id VARCHAR NOT NULL, 
	subagent VARCHAR NOT NULL, 
	activity VARCHAR NOT NULL, 
	backlog VARCHAR NOT NULL, 
	prompts VARCHAR NOT NULL, 
	halted BOOLEAN NOT NULL, 
	carries BOOLEAN NOT NULL, 
	mark BIGINT NOT NULL, 
	told BIGINT NOT NULL, 
	interrupted_at FLOAT, 
	told_at FLOAT, 
	woken_at FLOAT, 
	seen_at FLOAT NOT NULL, 
	listener VARCHAR, 
	PRIMARY KEY (list_id, session_id, subagent), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
CREATE TABLE taskcard_inbox (
	list_id VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	text VARCHAR, 
	admission VARCHAR NOT NULL, 
	message_id VARCHAR, 
	sent_at FLOAT NOT NULL, 
	tries INTEGER DEFAULT '0' NOT NULL, context VARCHAR DEFAULT '' NOT NULL, teammate VARCHAR, 
	PRIMARY KEY (list_id, number), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
CREATE TABLE taskcard_leases (
	name VARCHAR NOT NULL, 
	holder VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "taskcard_leases" VALUES('server','any',1.7986870909560625553e+09);
INSERT INTO "taskcard_leases" VALUES('telegram:polling','19611dc77c0846cb',1.79868706505886721607e+09);
CREATE TABLE taskcard_lists (
	id VARCHAR NOT NULL, 
	platform VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	subagent VARCHAR NOT NULL, 
	root_id VARCHAR, 
	tasks_stamp BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	display_name VARCHAR, 
	shared BOOLEAN NOT NULL, 
	next_id BIGINT NOT NULL, 
	active_at FLOAT NOT NULL, 
	turn_number INTEGER NOT NULL, 
	finished_turn INTEGER, 
	turn_holder VARCHAR, 
	lease_until FLOAT, 
	stopping BOOLEAN NOT NULL, 
	heard_at FLOAT, 
	connected_until FLOAT, 
	quiet_messages INTEGER NOT NULL, 
	message_changed_tasks BOOLEAN NOT NULL, 
	driver VARCHAR NOT NULL, 
	user_groups VARCHAR NOT NULL, 
	notices VARCHAR NOT NULL, 
	tombstones VARCHAR NOT NULL, text_bytes BIGINT DEFAULT '0' NOT NULL, queued_at FLOAT, session_id VARCHAR, queue_announced BOOLEAN DEFAULT 0 NOT NULL, unread BOOLEAN DEFAULT 0 NOT NULL, halted BOOLEAN DEFAULT 0 NOT NULL, is_direct BOOLEAN DEFAULT 0 NOT NULL, waiting BOOLEAN DEFAULT 0 NOT NULL, announced VARCHAR DEFAULT '[]' NOT NULL, awaited VARCHAR DEFAULT '[]' NOT NULL, requests VARCHAR DEFAULT '[]' NOT NULL, interventions BIGINT DEFAULT '0' NOT NULL, admission VARCHAR, people VARCHAR DEFAULT '[]' NOT NULL, heard_from VARCHAR DEFAULT '[]' NOT NULL, called VARCHAR DEFAULT '[]' NOT NULL, title VARCHAR, team BOOLEAN DEFAULT 0 NOT NULL, closed BOOLEAN DEFAULT 0 NOT NULL, told_apart BOOLEAN DEFAULT 0 NOT NULL, log_position BIGINT DEFAULT '0' NOT NULL, run VARCHAR, run_of VARCHAR, run_until FLOAT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(root_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE, 
	CONSTRAINT taskcard_lists_address UNIQUE (conversation, platform, user_id, subagent)
);
INSERT INTO "taskcard_lists" VALUES('e5b9a7975416cd','telegram','5000000001','5000000001','',NULL,740289123572972042,13,'ann1',0,6,1.79868706497145533561e+09,1,NULL,NULL,NULL,0,NULL,253370764800.0,0,0,'unhooked','["5000000001"]','[[["changed", 1798687060.6259987, "5000000001", "ann1", [[3, "Lock up", {"held_by": null}, {"held_by": "ann1"}]], 0, "", "", {}], 1, false], [["deleted", 1798687064.9714553, "5000000001", "Ann", [[5, "Dropped", {}, {}]], 0, "", "", {}], 1, false]]','[[5, 5, "Ann"]]',96,NULL,NULL,0,0,0,1,0,'[]','[]','[]',3,'named','[["5000000001", "ann1", "", "named", [], 1798687058.203144, true, false]]','[]','[]',NULL,0,0,0,6288,NULL,NULL,NULL);
INSERT INTO "taskcard_lists" VALUES('c04624b8eb0bda','telegram','5000000001','5000000001','explore-1','e5b9a7975416cd',3845867987308289474,5,'ann1',0,2,1.79868705871468234063e+09,1,NULL,NULL,NULL,0,NULL,NULL,1,0,'hosted','[]','[]','[]',14,NULL,NULL,0,0,0,0,0,'[]','[]','[]',0,NULL,'[]','[]','[]',NULL,0,0,0,1048,NULL,NULL,NULL);
INSERT INTO "taskcard_lists" VALUES('3acefa5df2dd61','web','local','first','',NULL,2885058408503571817,1,NULL,0,2,1.79868706502955317495e+09,0,NULL,NULL,NULL,0,NULL,NULL,0,1,'nobody','[]','[]','[]',16,NULL,NULL,0,0,0,0,0,'[]','[]','[]',0,NULL,'[]','[]','[]',NULL,0,0,0,1048,NULL,NULL,NULL);
CREATE TABLE taskcard_log (
	list_id VARCHAR NOT NULL, 
	position BIGINT NOT NULL, 
	record VARCHAR NOT NULL, 
	PRIMARY KEY (list_id, position), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "taskcard_log" VALUES('3acefa5df2dd61',0,'["added", 1798687065.0295532, null, "", [[1, "Read", {}, {}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('c04624b8eb0bda',0,'["added", 1798687058.6494532, null, "", [[1, "Search", {}, {}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('e5b9a7975416cd',0,'["added", 1798687058.3837104, null, "", [[1, "Pack ☂", {}, {}], [2, "Book", {}, {}], [3, "Lock up", {}, {}], [4, "Leave", {}, {}], [5, "Dropped", {}, {}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('e5b9a7975416cd',1048,'["changed", 1798687058.5309308, null, "", [[1, "Pack ☂", {"status": "in_progress", "started_at": 1798687058.3837104, "completed_at": null, "duration": null}, {"status": "completed", "started_at": null, "completed_at": 1798687058.5309308, "duration": 0.14722037315368652}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('e5b9a7975416cd',2096,'["changed", 1798687058.5422184, null, "", [[2, "Book", {"status": "pending", "started_at": null}, {"status": "in_progress", "started_at": 1798687058.5422184}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('e5b9a7975416cd',3144,'["turn", 1798687058.8263793, null, "", [], 0, "", "", {"outcome": "answered", "input_tokens": 500, "output_tokens": 100}]');
INSERT INTO "taskcard_log" VALUES('e5b9a7975416cd',4192,'["changed", 1798687060.6259987, "5000000001", "ann1", [[3, "Lock up", {"held_by": null}, {"held_by": "ann1"}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('e5b9a7975416cd',5240,'["deleted", 1798687064.9714553, "5000000001", "Ann", [[5, "Dropped", {}, {}]], 0, "", "", {}]');
CREATE TABLE taskcard_outbox (
	list_id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	platform VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	step VARCHAR NOT NULL, 
	nonce VARCHAR, 
	urgent BOOLEAN NOT NULL, 
	state VARCHAR NOT NULL, 
	budget VARCHAR NOT NULL, 
	asked_at FLOAT, 
	due_at FLOAT NOT NULL, 
	not_before FLOAT NOT NULL, 
	written_at FLOAT NOT NULL, 
	holder VARCHAR, 
	failures INTEGER NOT NULL, 
	heard BOOLEAN NOT NULL, 
	PRIMARY KEY (list_id, kind, "key")
);
INSERT INTO "taskcard_outbox" VALUES('3acefa5df2dd61','card','','web','first','show',NULL,0,'ready','',1.79868706502955317495e+09,1.79868706502955317495e+09,0.0,1.79868706502955317495e+09,NULL,0,0);
CREATE TABLE taskcard_prompts (
	"key" VARCHAR NOT NULL, 
	platform VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	payload VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE taskcard_replies (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	platform VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	list_id VARCHAR NOT NULL, 
	reply_to VARCHAR, 
	content VARCHAR NOT NULL
);
CREATE TABLE taskcard_requests (
	id VARCHAR NOT NULL, 
	list_id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	text VARCHAR NOT NULL, 
	options VARCHAR NOT NULL, 
	approvers VARCHAR NOT NULL, 
	task_subject VARCHAR NOT NULL, 
	tool VARCHAR, 
	decision VARCHAR, 
	conversation VARCHAR, 
	message_id VARCHAR, 
	shown VARCHAR, 
	may_grant BOOLEAN NOT NULL, 
	used BOOLEAN NOT NULL, 
	created_at FLOAT NOT NULL, 
	deadline FLOAT NOT NULL, 
	expires_at FLOAT NOT NULL, 
	mark BIGINT NOT NULL, 
	task_id BIGINT, 
	wakes_at FLOAT, 
	PRIMARY KEY (id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
CREATE TABLE taskcard_tasks (
	list_id VARCHAR NOT NULL, 
	id BIGINT NOT NULL, 
	subject VARCHAR NOT NULL, 
	description VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	active_form VARCHAR, 
	owner VARCHAR, 
	metadata_json VARCHAR NOT NULL, 
	blocked_by VARCHAR NOT NULL, 
	held_by VARCHAR, 
	started_at FLOAT, 
	completed_at FLOAT, 
	duration FLOAT, completed_by VARCHAR, sign_off BOOLEAN DEFAULT 0 NOT NULL, skipped BOOLEAN DEFAULT 0 NOT NULL, failure VARCHAR, granted VARCHAR DEFAULT '[]' NOT NULL, assignee VARCHAR, taken BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (list_id, id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_tasks" VALUES('e5b9a7975416cd',1,'Pack ☂','Bags
and tickets','completed',NULL,NULL,'{"kilos":[20,7.5]}','',NULL,NULL,1.79868705853093075754e+09,1.47220373153686523437e-01,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('e5b9a7975416cd',2,'Book','A room','in_progress','Booking','Žofie','{}','',NULL,1.79868705854221844677e+09,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('e5b9a7975416cd',3,'Lock up','Twice','pending',NULL,NULL,'{}','','ann1',NULL,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('e5b9a7975416cd',4,'Leave','By train','pending',NULL,NULL,'{}','2,3',NULL,NULL,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('c04624b8eb0bda',1,'Search','Hotels','in_progress',NULL,NULL,'{}','',NULL,1.79868705864945316319e+09,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('3acefa5df2dd61',1,'Read','The manual','in_progress',NULL,NULL,'{}','',NULL,1.79868706502955317495e+09,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
CREATE TABLE taskcard_tokens (
	digest VARCHAR NOT NULL, 
	list_id VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	expires_at FLOAT NOT NULL, parent VARCHAR, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_tokens" VALUES('b0c0b64e89a1ea03d60bd42151ec32f0f5b4e32ab8a5f546787fedb2b9f37c5a','e5b9a7975416cd',1.79868706409892225263e+09,253370764800.0,NULL);
CREATE TABLE taskcard_transcripts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	list_id VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	text VARCHAR NOT NULL, 
	sent_at FLOAT NOT NULL, 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_transcripts" VALUES(1,'3acefa5df2dd61','agent','A **kept** answer.',1.79868706504022550585e+09);
CREATE TABLE taskcard_undo (
	list_id VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	undo VARCHAR NOT NULL, 
	PRIMARY KEY (list_id, user_id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_undo" VALUES('e5b9a7975416cd','5000000001',1.79877346497145533567e+09,'["1478", [[5, {"id": 5, "subject": "Dropped", "description": "By a person", "status": "pending", "active_form": null, "owner": null, "metadata": "{}", "blocked_by": [], "held_by": null, "started_at": null, "completed_at": null, "duration": null, "completed_by": null, "sign_off": false, "failure": null, "skipped": false, "granted": [], "assignee": null, "taken": false}, "7376b2cbfa0ad26e"]], null, null]');
CREATE TABLE taskcard_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT taskcard_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "taskcard_version" VALUES('0008');
CREATE INDEX taskcard_aliases_new ON taskcard_aliases (new_key, platform, old_key);
CREATE INDEX taskcard_budgets_open ON taskcard_budgets (platform, opens_at);
CREATE INDEX taskcard_cards_conversation ON taskcard_cards (conversation, platform);
CREATE INDEX taskcard_cards_refused ON taskcard_cards (pin_refusal_told);
CREATE INDEX ix_taskcard_events_expires_at ON taskcard_events (expires_at);
CREATE INDEX taskcard_lists_root ON taskcard_lists (root_id);
CREATE INDEX taskcard_lists_user ON taskcard_lists (user_id, platform);
CREATE INDEX ix_taskcard_prompts_expires_at ON taskcard_prompts (expires_at);
CREATE INDEX ix_taskcard_account_secrets_user_id ON taskcard_account_secrets (user_id);
CREATE INDEX ix_taskcard_tokens_list_id ON taskcard_tokens (list_id);
CREATE INDEX ix_taskcard_transcripts_list_id ON taskcard_transcripts (list_id);
CREATE INDEX taskcard_outbox_due ON taskcard_outbox (platform, state, budget, urgent, due_at);
CREATE INDEX taskcard_outbox_conversation ON taskcard_outbox (platform, conversation, state);
CREATE INDEX taskcard_replies_conversation ON taskcard_replies (platform, conversation, id);
CREATE INDEX taskcard_replies_user ON taskcard_replies (platform, user_id);
CREATE INDEX taskcard_lists_queued ON taskcard_lists (queued_at);
CREATE INDEX taskcard_lists_leased ON taskcard_lists (driver, lease_until);
CREATE INDEX ix_taskcard_requests_list_id ON taskcard_requests (list_id);
CREATE INDEX ix_taskcard_requests_wakes_at ON taskcard_requests (wakes_at);
CREATE INDEX ix_taskcard_files_list_id ON taskcard_files (list_id);
CREATE INDEX ix_taskcard_files_created_at ON taskcard_files (created_at);
CREATE INDEX taskcard_lists_team ON taskcard_lists (team, conversation);
CREATE INDEX taskcard_tasks_assignee ON taskcard_tasks (assignee) WHERE assignee IS NOT NULL;
CREATE INDEX taskcard_cards_pinned ON taskcard_cards (platform, pinned, sent_at);
CREATE INDEX ix_taskcard_undo_expires_at ON taskcard_undo (expires_at);
CREATE INDEX taskcard_lists_run_of ON taskcard_lists (run_of);
CREATE INDEX taskcard_lists_run_until ON taskcard_lists (run_until);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('taskcard_replies',1);
INSERT INTO "sqlite_sequence" VALUES('taskcard_transcripts',1);
COMMIT;
