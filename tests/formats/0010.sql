-- {"now": 1798700981.971068, "user": "5000000001", "card": "3", "token": "tc_cc125ffd433c13a2a2f180e342207295f9810cd55093baf0", "link": "886033fb43d27f09b9fb684d0f5dab9d9e76dd6dce3a79ed"}
BEGIN TRANSACTION;
CREATE TABLE taskcard_account_secrets (
	digest VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(user_id) REFERENCES taskcard_accounts (user_id) ON DELETE CASCADE
);
INSERT INTO "taskcard_account_secrets" VALUES('85b67cb773a9b965248a787bd2ad1292712c1badce80bc80887a5b9996cf3589','local','link',1.79878737646804881099e+09);
INSERT INTO "taskcard_account_secrets" VALUES('a16344286c8641d525ab91a58e5a31d7b65cef7953032c2c0f3da8994abedcb9','local','link',1.79878738270485973352e+09);
CREATE TABLE taskcard_accounts (
	user_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	PRIMARY KEY (user_id)
);
INSERT INTO "taskcard_accounts" VALUES('local','Local',1.79870097643275475497e+09);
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
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:chat:5000000001:typing','[1798700981.0499363]','[]',1.79870098101933312412e+09,0.0,0.0,NULL,1.79870098104993629455e+09,1.79870097704993629457e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:chat:5000000001','[1798700983.8416908, 1798700984.9237206]','[]',1.79870098311331343653e+09,0.0,0.0,NULL,1.79870098492372059817e+09,1.79870098294362902643e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','typing in:5000000001','[]','[]',0.0,0.0,0.0,NULL,0.0,1.79870097704993629457e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:chat:5000000001:messages','[1798700983.9737206]','[]',1.79870098396331334119e+09,0.0,0.0,NULL,1.79870098397372055057e+09,1.79870098294362902643e+09);
INSERT INTO "taskcard_budgets" VALUES('telegram','telegram:bot','[1798700983.0416908, 1798700984.1237206]','[]',1.79870098295331335065e+09,0.0,0.0,NULL,1.7987009841237206459e+09,1.79870098294362902643e+09);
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
INSERT INTO "taskcard_cards" VALUES('2f41b8e489d8b6','telegram','5000000001','3',NULL,'216e2139da67b2f752ede728',NULL,1.79870098291331338884e+09,1,0,0,NULL);
INSERT INTO "taskcard_cards" VALUES('31d9b5a4ec3232','web','first',NULL,NULL,NULL,NULL,0.0,0,0,0,NULL);
CREATE TABLE taskcard_chats (
	list_id VARCHAR NOT NULL, 
	delegations BIGINT NOT NULL, read_until VARCHAR, no_access_told BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (list_id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_chats" VALUES('2f41b8e489d8b6',1,NULL,0);
CREATE TABLE taskcard_events (
	"key" VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "taskcard_events" VALUES('telegram:7000000001:700000001',1.79879097697317981725e+09);
INSERT INTO "taskcard_events" VALUES('telegram:7000000001:700000003',1.79879097933373022083e+09);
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
INSERT INTO "taskcard_histories" VALUES('2f41b8e489d8b6','[{"parts":[{"content":"Plan a trip","timestamp":"2026-12-31T07:09:37.053473Z","part_kind":"user-prompt"}],"timestamp":"2026-12-31T07:09:37.054129Z","instructions":null,"kind":"request","run_id":"01a2caee-cb85-77db-996a-5bf32b6ad674","conversation_id":"01a2caee-cb85-77db-996a-5bf44b510770","metadata":null,"state":"complete"},{"parts":[{"tool_name":"TaskCreate","args":"{\"tasks\": [{\"subject\": \"Pack \\u2602\", \"description\": \"Bags\\nand tickets\", \"metadata\": {\"kilos\": [20, 7.5]}}, {\"subject\": \"Book\", \"description\": \"A room\", \"activeForm\": \"Booking\", \"owner\": \"\\u017dofie\"}, {\"subject\": \"Lock up\", \"description\": \"Twice\"}, {\"subject\": \"Leave\", \"description\": \"By train\", \"blockedBy\": [\"$2\", \"$3\"]}, {\"subject\": \"Dropped\", \"description\": \"By a person\"}]}","tool_call_id":"call_1_0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":20,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":"openai:scripted","timestamp":"2026-12-31T07:09:37.086743Z","request_timestamp":"2026-12-31T07:09:37.063545Z","duration":"PT0.054163S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:39107/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"finish_reason":"stop"},"provider_response_id":"chatcmpl-1","finish_reason":"stop","run_id":"01a2caee-cb85-77db-996a-5bf32b6ad674","conversation_id":"01a2caee-cb85-77db-996a-5bf44b510770","metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"TaskCreate","content":{"success":true,"tasks":[{"id":"1","subject":"Pack ☂","status":"in_progress"},{"id":"2","subject":"Book","status":"pending"},{"id":"3","subject":"Lock up","status":"pending"},{"id":"4","subject":"Leave","status":"pending"},{"id":"5","subject":"Dropped","status":"pending"}]},"tool_call_id":"call_1_0","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T07:09:37.164190Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return","content_file_digests":[]}],"timestamp":"2026-12-31T07:09:37.166126Z","instructions":null,"kind":"request","run_id":"01a2caee-cb85-77db-996a-5bf32b6ad674","conversation_id":"01a2caee-cb85-77db-996a-5bf44b510770","metadata":null,"state":"complete"},{"parts":[{"tool_name":"TaskUpdate","args":"{\"taskId\": 1, \"status\": \"completed\"}","tool_call_id":"call_2_0","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"},{"tool_name":"TaskUpdate","args":"{\"taskId\": 2, \"status\": \"in_progress\"}","tool_call_id":"call_2_1","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"},{"tool_name":"Delegate","args":"{\"type\": \"explore\", \"prompt\": \"Find a room\"}","tool_call_id":"call_2_2","tool_kind":null,"ui_visibility":null,"id":null,"provider_name":null,"provider_details":null,"part_kind":"tool-call"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":20,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":"openai:scripted","timestamp":"2026-12-31T07:09:37.208477Z","request_timestamp":"2026-12-31T07:09:37.198764Z","duration":"PT0.023821S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:39107/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"finish_reason":"stop"},"provider_response_id":"chatcmpl-2","finish_reason":"stop","run_id":"01a2caee-cb85-77db-996a-5bf32b6ad674","conversation_id":"01a2caee-cb85-77db-996a-5bf44b510770","metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"},{"parts":[{"tool_name":"TaskUpdate","content":{"success":true,"taskId":"1","updatedFields":["status"],"statusChange":{"from":"in_progress","to":"completed"},"next":{"id":"2","subject":"Book"}},"tool_call_id":"call_2_0","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T07:09:37.263455Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return","content_file_digests":[]},{"tool_name":"TaskUpdate","content":{"success":true,"taskId":"2","updatedFields":["status"],"statusChange":{"from":"pending","to":"in_progress"}},"tool_call_id":"call_2_1","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T07:09:37.270560Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return","content_file_digests":[]},{"tool_name":"Delegate","content":"Found one.","tool_call_id":"call_2_2","tool_kind":null,"ui_visibility":null,"metadata":null,"timestamp":"2026-12-31T07:09:37.368255Z","outcome":"success","retry":null,"answered_by":null,"part_kind":"tool-return"}],"timestamp":"2026-12-31T07:09:37.369902Z","instructions":null,"kind":"request","run_id":"01a2caee-cb85-77db-996a-5bf32b6ad674","conversation_id":"01a2caee-cb85-77db-996a-5bf44b510770","metadata":null,"state":"complete"},{"parts":[{"content":"I am booking it.","id":null,"provider_name":null,"provider_details":null,"citations":null,"part_kind":"text"}],"usage":{"input_tokens":100,"cache_write_tokens":0,"cache_write_1h_tokens":0,"cache_read_tokens":0,"output_tokens":20,"output_reasoning_tokens":0,"input_audio_tokens":0,"cache_audio_read_tokens":0,"output_audio_tokens":0,"audio_seconds":0.0,"details":{},"cost":null},"model_name":"scripted","model_id":null,"timestamp":"2026-12-31T07:09:37.396425Z","request_timestamp":"2026-12-31T07:09:37.386872Z","duration":"PT0.012284S","kind":"response","provider_name":"openai","provider_url":"http://127.0.0.1:39107/v1/","pricing_provider":null,"canonical_system":"openai","provider_details":{"finish_reason":"stop"},"provider_response_id":"chatcmpl-5","finish_reason":"stop","run_id":null,"conversation_id":null,"metadata":null,"workspace_ref":null,"history_digest":null,"failed_attempts":null,"state":"complete"}]',NULL,'');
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
CREATE TABLE taskcard_labels (
	platform VARCHAR NOT NULL, 
	message_id VARCHAR NOT NULL, 
	conversation VARCHAR NOT NULL, 
	list_id VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	is_screen BOOLEAN NOT NULL, 
	posted_at FLOAT NOT NULL, 
	behind_since FLOAT, 
	PRIMARY KEY (platform, message_id)
);
CREATE TABLE taskcard_leases (
	name VARCHAR NOT NULL, 
	holder VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "taskcard_leases" VALUES('server','any',1798701010.53501);
INSERT INTO "taskcard_leases" VALUES('web-address','http://127.0.0.1:35381',1.79870101053623652458e+09);
INSERT INTO "taskcard_leases" VALUES('telegram:polling','654938f613e943aa',1.79870098293587589262e+09);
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
INSERT INTO "taskcard_lists" VALUES('2f41b8e489d8b6','telegram','5000000001','5000000001','',NULL,1456639988058244963,13,'ann1',0,6,1.79870098194909238818e+09,1,NULL,NULL,NULL,0,NULL,253370764800.0,0,0,'unhooked','["5000000001"]','[[["changed", 1798700979.3337302, "5000000001", "ann1", [[3, "Lock up", {"held_by": null}, {"held_by": "ann1"}]], 0, "", "", {}], 1, false], [["deleted", 1798700981.9490924, "5000000001", "Ann", [[5, "Dropped", {}, {}]], 0, "", "", {}], 1, false]]','[[5, 5, "Ann"]]',96,NULL,NULL,0,0,0,1,0,'[]','[]','[]',3,'named','[["5000000001", "ann1", "", "named", [], 1798700976.9731798, true, false]]','[]','[]',NULL,0,0,0,6288,NULL,NULL,NULL);
INSERT INTO "taskcard_lists" VALUES('9760c433fe467b','telegram','5000000001','5000000001','explore-1','2f41b8e489d8b6',1813288696335211739,5,'ann1',0,2,1.79870097736189317699e+09,1,NULL,NULL,NULL,0,NULL,NULL,1,0,'hosted','[]','[]','[]',14,NULL,NULL,0,0,0,0,0,'[]','[]','[]',0,NULL,'[]','[]','[]',NULL,0,0,0,1048,NULL,NULL,NULL);
INSERT INTO "taskcard_lists" VALUES('31d9b5a4ec3232','web','local','first','',NULL,3694941271329996248,1,NULL,0,2,1.79870098196512532241e+09,0,NULL,NULL,NULL,0,NULL,NULL,0,1,'nobody','[]','[]','[]',16,NULL,NULL,0,0,0,0,0,'[]','[]','[]',0,NULL,'[]','[]','[]',NULL,0,0,0,1048,NULL,NULL,NULL);
CREATE TABLE taskcard_log (
	list_id VARCHAR NOT NULL, 
	position BIGINT NOT NULL, 
	record VARCHAR NOT NULL, 
	PRIMARY KEY (list_id, position), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "taskcard_log" VALUES('2f41b8e489d8b6',0,'["added", 1798700977.1400142, null, "", [[1, "Pack ☂", {}, {}], [2, "Book", {}, {}], [3, "Lock up", {}, {}], [4, "Leave", {}, {}], [5, "Dropped", {}, {}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('2f41b8e489d8b6',1048,'["changed", 1798700977.255493, null, "", [[1, "Pack ☂", {"status": "in_progress", "started_at": 1798700977.1400142, "completed_at": null, "duration": null}, {"status": "completed", "started_at": null, "completed_at": 1798700977.255493, "duration": 0.1154787540435791}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('2f41b8e489d8b6',2096,'["changed", 1798700977.2664142, null, "", [[2, "Book", {"status": "pending", "started_at": null}, {"status": "in_progress", "started_at": 1798700977.2664142}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('2f41b8e489d8b6',3144,'["turn", 1798700977.412761, null, "", [], 0, "", "", {"outcome": "answered", "input_tokens": 500, "output_tokens": 100}]');
INSERT INTO "taskcard_log" VALUES('2f41b8e489d8b6',4192,'["changed", 1798700979.3337302, "5000000001", "ann1", [[3, "Lock up", {"held_by": null}, {"held_by": "ann1"}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('2f41b8e489d8b6',5240,'["deleted", 1798700981.9490924, "5000000001", "Ann", [[5, "Dropped", {}, {}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('31d9b5a4ec3232',0,'["added", 1798700981.9651253, null, "", [[1, "Read", {}, {}]], 0, "", "", {}]');
INSERT INTO "taskcard_log" VALUES('9760c433fe467b',0,'["added", 1798700977.3242521, null, "", [[1, "Search", {}, {}]], 0, "", "", {}]');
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
INSERT INTO "taskcard_outbox" VALUES('31d9b5a4ec3232','card','','web','first','show',NULL,0,'ready','',1.79870098196512532241e+09,1.79870098196512532241e+09,0.0,1.79870098196512532241e+09,NULL,0,0);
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
INSERT INTO "taskcard_tasks" VALUES('2f41b8e489d8b6',1,'Pack ☂','Bags
and tickets','completed',NULL,NULL,'{"kilos":[20,7.5]}','',NULL,NULL,1.79870097725549292566e+09,1.15478754043579101562e-01,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('2f41b8e489d8b6',2,'Book','A room','in_progress','Booking','Žofie','{}','',NULL,1.79870097726641416545e+09,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('2f41b8e489d8b6',3,'Lock up','Twice','pending',NULL,NULL,'{}','','ann1',NULL,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('2f41b8e489d8b6',4,'Leave','By train','pending',NULL,NULL,'{}','2,3',NULL,NULL,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('9760c433fe467b',1,'Search','Hotels','in_progress',NULL,NULL,'{}','',NULL,1.7987009773242521286e+09,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
INSERT INTO "taskcard_tasks" VALUES('31d9b5a4ec3232',1,'Read','The manual','in_progress',NULL,NULL,'{}','',NULL,1.79870098196512532241e+09,NULL,NULL,NULL,0,0,NULL,'[]',NULL,0);
CREATE TABLE taskcard_tokens (
	digest VARCHAR NOT NULL, 
	list_id VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	expires_at FLOAT NOT NULL, parent VARCHAR, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_tokens" VALUES('440deaf23c6b59ba0ff0e8c5613fedbc4599e57834f36c59e69478fefaf6c504','2f41b8e489d8b6',1.79870098165378260613e+09,253370764800.0,NULL);
CREATE TABLE taskcard_transcripts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	list_id VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	text VARCHAR NOT NULL, 
	sent_at FLOAT NOT NULL, 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_transcripts" VALUES(1,'31d9b5a4ec3232','agent','A **kept** answer.',1.79870098196898984903e+09);
CREATE TABLE taskcard_undo (
	list_id VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	expires_at FLOAT NOT NULL, 
	undo VARCHAR NOT NULL, 
	PRIMARY KEY (list_id, user_id), 
	FOREIGN KEY(list_id) REFERENCES taskcard_lists (id) ON DELETE CASCADE
);
INSERT INTO "taskcard_undo" VALUES('2f41b8e489d8b6','5000000001',1.79878738194909238812e+09,'["1478", [[5, {"id": 5, "subject": "Dropped", "description": "By a person", "status": "pending", "active_form": null, "owner": null, "metadata": "{}", "blocked_by": [], "held_by": null, "started_at": null, "completed_at": null, "duration": null, "completed_by": null, "sign_off": false, "failure": null, "skipped": false, "granted": [], "assignee": null, "taken": false}, ""]], null, null]');
CREATE TABLE taskcard_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT taskcard_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "taskcard_version" VALUES('0010');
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
CREATE INDEX taskcard_labels_in_chat ON taskcard_labels (platform, conversation, posted_at);
CREATE INDEX taskcard_labels_behind ON taskcard_labels (platform, behind_since);
CREATE INDEX taskcard_labels_of_list ON taskcard_labels (list_id);
CREATE INDEX taskcard_lists_active ON taskcard_lists (active_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('taskcard_replies',1);
INSERT INTO "sqlite_sequence" VALUES('taskcard_transcripts',1);
COMMIT;
