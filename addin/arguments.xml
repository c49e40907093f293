<ext uri="{8193D73E-4604-4355-AFF4-8A2333D13BE4}" xmlns:x14="http://schemas.microsoft.com/office/spreadsheetml/2009/9/main">
  <x14:definedNames>
    <x14:definedName name="XLMINE_PREDICT">
      <x14:argumentDescriptions count="3">
        <x14:argumentDescription index="0">The model's defined name, without quotes. The Models sheet lists the names.</x14:argumentDescription>
        <x14:argumentDescription index="1">One row or a range of rows to score. It may start with the header row.</x14:argumentDescription>
        <x14:argumentDescription index="2">The names of data's columns. If omitted, data starts with its header row, or holds just the model's inputs, in order.</x14:argumentDescription>
      </x14:argumentDescriptions>
    </x14:definedName>
    <x14:definedName name="XLMINE_CONFIDENCE">
      <x14:argumentDescriptions count="3">
        <x14:argumentDescription index="0">The model's defined name, without quotes. The Models sheet lists the names.</x14:argumentDescription>
        <x14:argumentDescription index="1">One row or a range of rows to score. It may start with the header row.</x14:argumentDescription>
        <x14:argumentDescription index="2">The names of data's columns. If omitted, data starts with its header row, or holds just the model's inputs, in order.</x14:argumentDescription>
      </x14:argumentDescriptions>
    </x14:definedName>
    <x14:definedName name="XLMINE_PROBABILITY">
      <x14:argumentDescriptions count="4">
        <x14:argumentDescription index="0">The model's defined name, without quotes. The Models sheet lists the names.</x14:argumentDescription>
        <x14:argumentDescription index="1">One row or a range of rows to score. It may start with the header row.</x14:argumentDescription>
        <x14:argumentDescription index="2">The class whose probability you want. If omitted, every class gets a column.</x14:argumentDescription>
        <x14:argumentDescription index="3">The names of data's columns. If omitted, data starts with its header row, or holds just the model's inputs, in order.</x14:argumentDescription>
      </x14:argumentDescriptions>
    </x14:definedName>
    <x14:definedName name="XLMINE_BIN">
      <x14:argumentDescriptions count="4">
        <x14:argumentDescription index="0">The model's defined name, without quotes. The Models sheet lists the names.</x14:argumentDescription>
        <x14:argumentDescription index="1">One row or a range of rows, or just the values of one input.</x14:argumentDescription>
        <x14:argumentDescription index="2">The input to bin. If omitted, every input gets a column.</x14:argumentDescription>
        <x14:argumentDescription index="3">The names of data's columns. If omitted, data starts with its header row, or holds just the model's inputs, in order.</x14:argumentDescription>
      </x14:argumentDescriptions>
    </x14:definedName>
    <x14:definedName name="XLMINE_REASON">
      <x14:argumentDescriptions count="3">
        <x14:argumentDescription index="0">The model's defined name, without quotes. The Models sheet lists the names.</x14:argumentDescription>
        <x14:argumentDescription index="1">One row or a range of rows to score. It may start with the header row.</x14:argumentDescription>
        <x14:argumentDescription index="2">The names of data's columns. If omitted, data starts with its header row, or holds just the model's inputs, in order.</x14:argumentDescription>
      </x14:argumentDescriptions>
    </x14:definedName>
    <x14:definedName name="XLMINE_INTERVAL">
      <x14:argumentDescriptions count="4">
        <x14:argumentDescription index="0">The model's defined name, without quotes. The Models sheet lists the names.</x14:argumentDescription>
        <x14:argumentDescription index="1">One row or a range of rows to score. It may start with the header row.</x14:argumentDescription>
        <x14:argumentDescription index="2">The share of rows that their ranges should hold, from 50% to 99%. If omitted, 90%.</x14:argumentDescription>
        <x14:argumentDescription index="3">The names of data's columns. If omitted, data starts with its header row, or holds just the model's inputs, in order.</x14:argumentDescription>
      </x14:argumentDescriptions>
    </x14:definedName>
    <x14:definedName name="XLMINE_POINTS">
      <x14:argumentDescriptions count="3">
        <x14:argumentDescription index="0">The model's defined name, without quotes. The Models sheet lists the names.</x14:argumentDescription>
        <x14:argumentDescription index="1">One row or a range of rows to score. It may start with the header row.</x14:argumentDescription>
        <x14:argumentDescription index="2">The names of data's columns. If omitted, data starts with its header row, or holds just the model's inputs, in order.</x14:argumentDescription>
      </x14:argumentDescriptions>
    </x14:definedName>
  </x14:definedNames>
</ext>
